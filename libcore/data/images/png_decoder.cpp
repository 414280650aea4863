#include <png.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include "base/diagnostic.h"
#include "data/images/image_decoder.h"
#include "data/images/picture_shrinker.h"

namespace circlet {
namespace {

class PngDecoder final : public ImageDecoder {
 public:
  explicit PngDecoder(std::FILE* file) : file_(file) {}
  ~PngDecoder() override { png_destroy_read_struct(&png_, &info_, nullptr); }

  const PictureHeader& read_header() override {
    // Warnings are about chunks that do not change the pixels, such as colour profiles.
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    run([&] {
      png_init_io(png_, file_);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // the caller has its own
      png_read_info(png_, info_);
    });
    header_ = {png_get_image_width(png_, info_), png_get_image_height(png_, info_), orientation(),
               png_get_bit_depth(png_, info_) == 16};
    return header_;
  }

  Picture decode(Index least_side) override {
    return header_.is_deep ? read_pixels<std::uint16_t>(least_side) : read_pixels<std::uint8_t>(least_side);
  }

  std::optional<Picture> decode_numbers() override {
    return header_.is_deep ? read_numbers<std::uint16_t>() : read_numbers<std::uint8_t>();
  }

 private:
  template <class Sample>
  Picture read_pixels(Index least_side) {
    start_rows(png_set_expand);  // palettes, greys of few bits, and a transparent colour
    PictureShrinker shrinker(header_.width, header_.height, png_get_channels(png_, info_), least_side, header_.is_deep);
    read_rows<Sample>(
        [&](Index y, const Sample* row, Index first_x, Index x_step) { shrinker.add_row(y, row, first_x, x_step); });
    return shrinker.finish();
  }

  template <class Sample>
  Picture read_numbers() {
    start_rows(png_set_packing);  // a byte for each number of fewer bits
    const Index width = header_.width, channels = png_get_channels(png_, info_);
    std::vector<std::uint16_t> numbers(header_.height * width * channels);
    read_rows<Sample>([&](Index y, const Sample* row, Index first_x, Index x_step) {
      std::uint16_t* const line = &numbers[y * width * channels];
      if (x_step == 1) std::copy_n(row, width * channels, line);
      for (Index x = first_x; x_step > 1 && x < width; x += x_step, row += channels) {
        std::copy_n(row, channels, line + x * channels);
      }
    });
    return {width, header_.height, channels, std::move(numbers)};
  }

  void start_rows(void (*set_transform)(png_structrp)) {
    run([&] {
      set_transform(png_);
      if constexpr (std::endian::native == std::endian::little) png_set_swap(png_);
      png_read_update_info(png_, info_);
    });
  }

  // A row of an interlaced file has the pixels at first_x, first_x + x_step, and so on.
  template <class Sample, class Visit>
  void read_rows(const Visit& visit) {
    std::vector<Sample> row(png_get_rowbytes(png_, info_) / sizeof(Sample));
    const auto read_pass = [&](Index first_y, Index y_step, Index first_x, Index x_step) {
      for (Index y = first_y; y < header_.height && first_x < header_.width; y += y_step) {
        png_read_row(png_, reinterpret_cast<png_bytep>(row.data()), nullptr);
        visit(y, row.data(), first_x, x_step);
      }
    };
    run([&] {
      if (png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE) return read_pass(0, 1, 0, 1);
      for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass) {
        read_pass(PNG_PASS_START_ROW(pass), PNG_PASS_ROW_OFFSET(pass), PNG_PASS_START_COL(pass),
                  PNG_PASS_COL_OFFSET(pass));
      }
    });
    run([&] { png_read_end(png_, info_); });
    header_.orientation = orientation();
  }

  static void on_error(png_structp png, png_const_charp cause) {
    auto& self = *static_cast<PngDecoder*>(png_get_error_ptr(png));
    std::snprintf(self.cause_.data(), self.cause_.size(), "%s", cause);
    std::longjmp(self.jump_, 1);
  }

  template <class Calls>
  void run(const Calls& calls) {
    if (ends_without_jump(jump_, calls)) return;
    if (std::feof(file_) != 0) fail(Code::BadData, "the PNG image is cut short");
    fail(Code::BadData, "the PNG image cannot be decoded: {}", cause_.data());
  }

  int orientation() const {
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    return png_get_eXIf_1(png_, info_, &size, &exif) != 0 ? exif_orientation({exif, size}) : 1;
  }

  std::FILE* file_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::jmp_buf jump_{};
  std::array<char, 200> cause_{};
  PictureHeader header_;
};

}  // namespace

std::unique_ptr<ImageDecoder> png_decoder(std::FILE* file) { return std::make_unique<PngDecoder>(file); }

}  // namespace circlet
