#include <gif_lib.h>

#include <algorithm>
#include <array>

#include "data/images/image_decoder.h"
#include "data/images/picture_shrinker.h"
#include "io/loaded_library.h"

namespace circlet {
namespace {

// Not stb, which makes transparent pixels black and fills in for missing ones.
struct GifLibrary {
  LoadedLibrary library{"libgif.so.7", "libgif7"};
  CIRCLET_LOADED(DGifOpen);
  CIRCLET_LOADED(DGifCloseFile);
  CIRCLET_LOADED(DGifGetRecordType);
  CIRCLET_LOADED(DGifGetExtension);
  CIRCLET_LOADED(DGifGetExtensionNext);
  CIRCLET_LOADED(DGifExtensionToGCB);
  CIRCLET_LOADED(DGifGetImageDesc);
  CIRCLET_LOADED(DGifGetLine);
  CIRCLET_LOADED(GifErrorString);
};

const GifLibrary& gif_library() {
  static const GifLibrary loaded;
  return loaded;
}

// Reads the first frame, which may cover only a part of the canvas.
class GifDecoder final : public ImageDecoder {
 public:
  explicit GifDecoder(std::FILE* file) : file_(file) {}
  ~GifDecoder() override { lib_.DGifCloseFile(gif_, nullptr); }

  const PictureHeader& read_header() override {
    const auto read = [](GifFileType* gif, GifByteType* out, int size) {
      return static_cast<int>(std::fread(out, 1, size, static_cast<std::FILE*>(gif->UserData)));
    };
    int error = 0;
    gif_ = lib_.DGifOpen(file_, read, &error);
    if (gif_ == nullptr) refuse(error);
    for (GifRecordType record = next_record(); record != IMAGE_DESC_RECORD_TYPE; record = next_record()) {
      if (record != EXTENSION_RECORD_TYPE) refuse(D_GIF_ERR_NO_IMAG_DSCR);
      read_extension();
    }
    check(lib_.DGifGetImageDesc(gif_));
    const GifImageDesc& frame = gif_->Image;
    if (frame.Width < 1 || frame.Height < 1) refuse(D_GIF_ERR_IMAGE_DEFECT);
    header_ = {std::max(gif_->SWidth, frame.Left + frame.Width), std::max(gif_->SHeight, frame.Top + frame.Height)};
    return header_;
  }

  Picture decode(Index least_side) override {
    const GifImageDesc& frame = gif_->Image;
    const Palette colours = palette();
    PictureShrinker shrinker(header_.width, header_.height, channels, least_side);
    std::vector<GifPixelType> indexes(header_.width, controls_.TransparentColor < 0 ? 0 : controls_.TransparentColor);
    std::vector<std::uint8_t> row(header_.width * channels);
    const auto add_row = [&](Index y) {
      for (Index x = 0; x < header_.width; ++x) std::ranges::copy(colours[indexes[x]], row.begin() + x * channels);
      shrinker.add_row(y, row.data());
    };
    for (Index y = 0; y < header_.height; ++y) {
      if (y < frame.Top || y >= frame.Top + frame.Height) add_row(y);
    }
    const auto read_pass = [&](Index first, Index step) {
      for (Index y = first; y < frame.Height; y += step) {
        check(lib_.DGifGetLine(gif_, &indexes[frame.Left], frame.Width));
        add_row(frame.Top + y);
      }
    };
    read_pass(0, frame.Interlace ? 8 : 1);
    for (Index step = 8; frame.Interlace && step > 1; step /= 2) read_pass(step / 2, step);
    return shrinker.finish();
  }

 private:
  static constexpr Index channels = 4;
  using Palette = std::array<std::array<std::uint8_t, channels>, 256>;

  [[noreturn]] void refuse(int error) const {
    if (std::feof(file_) != 0) fail(Code::BadData, "the GIF image is cut short");
    const char* cause = lib_.GifErrorString(error);
    fail(Code::BadData, "the GIF image cannot be decoded: {}", cause != nullptr ? cause : "it is damaged");
  }

  void check(int status) const {
    if (status == GIF_ERROR) refuse(gif_->Error);
  }

  GifRecordType next_record() const {
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    check(lib_.DGifGetRecordType(gif_, &record));
    return record;
  }

  // A block starts with its length.
  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    check(lib_.DGifGetExtension(gif_, &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      check(lib_.DGifExtensionToGCB(*block, block + 1, &controls_));
    while (block != nullptr) check(lib_.DGifGetExtensionNext(gif_, &block));
  }

  Palette palette() const {
    const ColorMapObject* map = gif_->Image.ColorMap != nullptr ? gif_->Image.ColorMap : gif_->SColorMap;
    if (map == nullptr) refuse(D_GIF_ERR_NO_COLOR_MAP);
    Palette colours{};
    for (int i = 0; i < map->ColorCount; ++i) {
      const GifColorType& colour = map->Colors[i];
      colours[i] = {colour.Red, colour.Green, colour.Blue, 255};
      if (i == controls_.TransparentColor) colours[i].back() = 0;
    }
    return colours;
  }

  const GifLibrary& lib_ = gif_library();
  std::FILE* file_;
  GifFileType* gif_ = nullptr;
  GraphicsControlBlock controls_{.TransparentColor = NO_TRANSPARENT_COLOR};
  PictureHeader header_;
};

}  // namespace

std::unique_ptr<ImageDecoder> gif_decoder(std::FILE* file) { return std::make_unique<GifDecoder>(file); }

}  // namespace circlet
