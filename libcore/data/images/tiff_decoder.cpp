#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <limits>
#include <new>

#include "base/limits.h"
#include "data/images/image_decoder.h"
#include "data/images/picture_shrinker.h"
#include "io/loaded_library.h"

namespace circlet {
namespace {

struct TiffLibrary {
  LoadedLibrary library{"libtiff.so.6", "libtiff6"};
  CIRCLET_LOADED(TIFFOpenOptionsAlloc);
  CIRCLET_LOADED(TIFFOpenOptionsFree);
  CIRCLET_LOADED(TIFFOpenOptionsSetErrorHandlerExtR);
  CIRCLET_LOADED(TIFFOpenOptionsSetWarningHandlerExtR);
  CIRCLET_LOADED(TIFFFdOpenExt);
  CIRCLET_LOADED(TIFFCleanup);
  CIRCLET_LOADED(TIFFGetFieldDefaulted);
  CIRCLET_LOADED(TIFFIsTiled);
  CIRCLET_LOADED(TIFFComputeStrip);
  CIRCLET_LOADED(TIFFComputeTile);
  CIRCLET_LOADED(TIFFReadEncodedStrip);
  CIRCLET_LOADED(TIFFReadEncodedTile);
  CIRCLET_LOADED(TIFFRGBAImageBegin);
  CIRCLET_LOADED(TIFFRGBAImageGet);
  CIRCLET_LOADED(TIFFRGBAImageEnd);
};

const TiffLibrary& tiff_library() {
  static const TiffLibrary loaded;
  return loaded;
}

// Reads the first page, a band of rows at a time: a strip, or a row of tiles.
class TiffDecoder final : public ImageDecoder {
 public:
  explicit TiffDecoder(std::FILE* file) : descriptor_(fileno(file)) {}
  ~TiffDecoder() override {
    if (tiff_ != nullptr) lib_.TIFFCleanup(tiff_);  // leaves the file open
  }

  const PictureHeader& read_header() override {
    open();
    const int orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION);
    bits_ = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    channels_ = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    colours_ = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    header_ = {field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
               orientation >= 1 && orientation <= 8 ? orientation : 1, is_plain() && bits_ == 16};
    const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if ((format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) || bits_ > 16 || channels_ > (is_grey() ? 2 : 4)) {
      fail(Code::BadData,
           "expected a grey or colour TIFF image of unsigned numbers with up to 16 bits, found {} channels of {}-bit "
           "{}; save such data as a .npy array",
           channels_, bits_, format == SAMPLEFORMAT_UINT ? "unsigned numbers" : "signed numbers or floats");
    }
    return header_;
  }

  Picture decode(Index least_side) override {
    is_tiled_ = lib_.TIFFIsTiled(tiff_) != 0;
    block_width_ = is_tiled_ ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : header_.width;
    block_height_ = is_tiled_ ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                              : std::min<Index>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), header_.height);
    if (block_width_ < 1 || block_height_ < 1 || block_width_ > limits::image_pixels / block_height_) {
      refuse("its tiles are empty or too large");
    }
    if (!is_plain()) return read_converted(least_side);
    return header_.is_deep ? read_plain<std::uint16_t>(least_side) : read_plain<std::uint8_t>(least_side);
  }

 private:
  static int on_error(TIFF* /*tiff*/, void* decoder, const char* /*module*/, const char* format, va_list values) {
    auto& cause = static_cast<TiffDecoder*>(decoder)->cause_;
    if (cause[0] == 0) std::vsnprintf(cause.data(), cause.size(), format, values);
    return 1;
  }

  [[noreturn]] void refuse(const char* otherwise) const {
    fail(Code::BadData, "the TIFF image cannot be decoded: {}", cause_[0] != 0 ? cause_.data() : otherwise);
  }

  void open() {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(lib_.TIFFOpenOptionsAlloc(),
                                                                               lib_.TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    lib_.TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    // Warnings are mostly about tags that it does not know.
    lib_.TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    // "m": mapped pages would count towards the resident set.
    if (lseek(descriptor_, 0, SEEK_SET) == 0) tiff_ = lib_.TIFFFdOpenExt(descriptor_, "TIFF", "rm", options.get());
    if (tiff_ == nullptr) refuse("it is damaged");
    cause_[0] = 0;  // about tags that it did without
  }

  // 0 if it is absent and has no default.
  template <class T>
  T field(std::uint32_t tag) const {
    T value = 0;
    lib_.TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

  bool is_grey() const { return colours_ == PHOTOMETRIC_MINISBLACK || colours_ == PHOTOMETRIC_MINISWHITE; }
  bool is_plain() const {
    return (bits_ == 8 || bits_ == 16) && (is_grey() || (colours_ == PHOTOMETRIC_RGB && channels_ >= 3));
  }

  void read_block(Index left, Index top, Index plane, std::span<std::byte> out) const {
    const auto size = std::ssize(out);
    const auto read =
        is_tiled_ ? lib_.TIFFReadEncodedTile(tiff_, lib_.TIFFComputeTile(tiff_, left, top, 0, plane), out.data(), size)
                  : lib_.TIFFReadEncodedStrip(tiff_, lib_.TIFFComputeStrip(tiff_, top, plane), out.data(), size);
    if (read != size || cause_[0] != 0) refuse("it is cut short");
  }

  // libtiff's own conversion would drop the low byte of 16 bits, and multiply the colours by alpha.
  template <class Sample>
  Picture read_plain(Index least_side) const {
    const Index width = header_.width, stride = width * channels_;
    const Index planes = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels_ : 1;
    const Index together = channels_ / planes, block_stride = block_width_ * together;
    const auto block = std::make_unique_for_overwrite<Sample[]>(block_stride * block_height_);
    const auto band = std::make_unique_for_overwrite<Sample[]>(stride * std::min(block_height_, header_.height));
    PictureShrinker shrinker(width, header_.height, channels_, least_side, header_.is_deep);
    for (Index top = 0; top < header_.height; top += block_height_) {
      const Index rows = std::min(block_height_, header_.height - top);
      for (Index plane = 0; plane < planes; ++plane) {
        for (Index left = 0; left < width; left += block_width_) {
          const Index stored_rows = is_tiled_ ? block_height_ : rows;
          read_block(left, top, plane, std::as_writable_bytes(std::span(block.get(), stored_rows * block_stride)));
          const Index count = std::min(block_width_, width - left) * together;
          for (Index y = 0; y < rows; ++y) {
            Sample* out = &band[y * stride + left * channels_ + plane];
            for (Index i = 0; i < count; ++i) out[i * planes] = block[y * block_stride + i];
          }
        }
      }
      for (Index i = 0; colours_ == PHOTOMETRIC_MINISWHITE && i < rows * stride; i += channels_) {
        band[i] = std::numeric_limits<Sample>::max() - band[i];
      }
      for (Index y = 0; y < rows; ++y) shrinker.add_row(top + y, &band[y * stride]);
    }
    return shrinker.finish();
  }

  // Palettes, greys of few bits, YCbCr, CMYK and Lab.
  Picture read_converted(Index least_side) {
    TIFFRGBAImage image{};
    std::array<char, 1024> cause{};
    if (lib_.TIFFRGBAImageBegin(&image, tiff_, 1, cause.data()) == 0) refuse(cause.data());
    const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> ending(&image, lib_.TIFFRGBAImageEnd);
    image.req_orientation = image.orientation;  // as stored
    const Index width = header_.width;
    const auto band = std::make_unique_for_overwrite<std::uint32_t[]>(width * std::min(block_height_, header_.height));
    std::vector<std::uint8_t> row(width * 4);
    PictureShrinker shrinker(width, header_.height, 4, least_side);
    for (Index top = 0; top < header_.height; top += block_height_) {
      const Index rows = std::min(block_height_, header_.height - top);
      image.row_offset = static_cast<int>(top);
      if (lib_.TIFFRGBAImageGet(&image, band.get(), width, rows) == 0 || cause_[0] != 0) refuse("it is damaged");
      for (Index y = 0; y < rows; ++y) {
        for (Index i = 0; i < width * 4; ++i) row[i] = band[y * width + i / 4] >> (i % 4 * 8);  // red is lowest
        shrinker.add_row(top + y, row.data());
      }
    }
    return shrinker.finish();
  }

  const TiffLibrary& lib_ = tiff_library();
  int descriptor_;
  TIFF* tiff_ = nullptr;
  std::array<char, 200> cause_{};  // of libtiff's first error
  PictureHeader header_;
  Index bits_ = 0, channels_ = 0, block_width_ = 0, block_height_ = 0;
  int colours_ = 0;
  bool is_tiled_ = false;
};

}  // namespace

std::unique_ptr<ImageDecoder> tiff_decoder(std::FILE* file) { return std::make_unique<TiffDecoder>(file); }

}  // namespace circlet
