#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "data/images/image_decoder.h"
#include "data/images/picture_shrinker.h"
#include "io/loaded_library.h"

namespace circlet {
namespace {

struct WebpLibrary {
  LoadedLibrary library{"libwebpdemux.so.2", "libwebpdemux2"};  // brings libwebp with it
  CIRCLET_LOADED(WebPDemuxInternal);
  CIRCLET_LOADED(WebPDemuxDelete);
  CIRCLET_LOADED(WebPDemuxGetI);
  CIRCLET_LOADED(WebPDemuxGetChunk);
  CIRCLET_LOADED(WebPDemuxGetFrame);
  CIRCLET_LOADED(WebPDecodeRGBAInto);
};

const WebpLibrary& webp_library() {
  static const WebpLibrary loaded;
  return loaded;
}

std::vector<std::uint8_t> rest_of(std::FILE* file) {
  std::vector<std::uint8_t> bytes;
  std::array<std::uint8_t, 16384> piece;
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file)) {
    bytes.insert(bytes.end(), piece.begin(), piece.begin() + count);
  }
  return bytes;
}

// Iterators own nothing in libwebp, so they need no release.
class WebpDecoder final : public ImageDecoder {
 public:
  explicit WebpDecoder(std::FILE* file) : bytes_(rest_of(file)) {}
  ~WebpDecoder() override { webp_.WebPDemuxDelete(chunks_); }

  const PictureHeader& read_header() override {
    const WebPData data{bytes_.data(), bytes_.size()};
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    chunks_ = webp_.WebPDemuxInternal(&data, 1, &state, WEBP_DEMUX_ABI_VERSION);
    if (state == WEBP_DEMUX_PARSE_ERROR) refuse();
    if (state != WEBP_DEMUX_DONE) fail(Code::BadData, "the WebP image is cut short");
    header_ = {webp_.WebPDemuxGetI(chunks_, WEBP_FF_CANVAS_WIDTH), webp_.WebPDemuxGetI(chunks_, WEBP_FF_CANVAS_HEIGHT),
               orientation()};
    return header_;
  }

  // An animation's first frame may cover only a part of the canvas.
  Picture decode(Index least_side) override {
    constexpr Index channels = 4;
    WebPIterator frame{};
    if (webp_.WebPDemuxGetFrame(chunks_, 1, &frame) == 0 || frame.x_offset + frame.width > header_.width ||
        frame.y_offset + frame.height > header_.height) {
      refuse();
    }
    const Index stride = frame.width * channels, size = stride * frame.height;
    const auto pixels = std::make_unique_for_overwrite<std::uint8_t[]>(size);
    if (webp_.WebPDecodeRGBAInto(frame.fragment.bytes, frame.fragment.size, pixels.get(), size,
                                 static_cast<int>(stride)) == nullptr) {
      refuse();
    }
    PictureShrinker shrinker(header_.width, header_.height, channels, least_side);
    std::vector<std::uint8_t> row(header_.width * channels);
    for (Index y = 0; y < frame.height; ++y) {
      std::copy_n(pixels.get() + y * stride, stride, row.begin() + frame.x_offset * channels);
      shrinker.add_row(frame.y_offset + y, row.data());
    }
    return shrinker.finish();
  }

 private:
  [[noreturn]] static void refuse() { fail(Code::BadData, "the WebP image cannot be decoded: it is damaged"); }

  int orientation() const {
    WebPChunkIterator exif{};
    if (webp_.WebPDemuxGetChunk(chunks_, "EXIF", 1, &exif) == 0) return 1;
    // Some writers keep the mark that JPEG needs.
    const bool is_marked =
        std::string_view(reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size).starts_with(exif_mark);
    return exif_orientation(std::span(exif.chunk.bytes, exif.chunk.size).subspan(is_marked ? exif_mark.size() : 0));
  }

  const WebpLibrary& webp_ = webp_library();
  std::vector<std::uint8_t> bytes_;
  WebPDemuxer* chunks_ = nullptr;
  PictureHeader header_;
};

}  // namespace

std::unique_ptr<ImageDecoder> webp_decoder(std::FILE* file) { return std::make_unique<WebpDecoder>(file); }

}  // namespace circlet
