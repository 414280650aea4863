#include "data/images/image_decoder.h"  // first, since jpeglib.h needs FILE

// clang-format off: jerror.h needs jpeglib.h
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <string_view>

#include "base/diagnostic.h"
#include "data/images/picture_shrinker.h"

namespace circlet {
namespace {

// Adobe's programs store the inverse of each ink, and nearly every CMYK file follows them.
void cmyk_to_rgb(std::span<std::uint8_t> row, bool is_inverted) {
  for (std::size_t x = 0; x < row.size() / 4; ++x) {
    const auto paper = [&](std::size_t ink) { return is_inverted ? row[4 * x + ink] : 255 - row[4 * x + ink]; };
    const int unblackened = paper(3);
    for (std::size_t channel = 0; channel < 3; ++channel)
      row[3 * x + channel] = (paper(channel) * unblackened + 127) / 255;
  }
}

class JpegDecoder final : public ImageDecoder {
 public:
  explicit JpegDecoder(std::FILE* file) : file_(file) {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  ~JpegDecoder() override { jpeg_destroy_decompress(&state_); }

  const PictureHeader& read_header() override {
    run([&] {
      jpeg_create_decompress(&state_);
      jpeg_stdio_src(&state_, file_);
      jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&state_, TRUE);
    });
    header_ = {state_.image_width, state_.image_height, orientation()};
    return header_;
  }

  Picture decode(Index least_side) override {
    // The inverse DCT shrinks by up to 8, and is the quicker for it.
    const Index shortest = std::min(header_.width, header_.height);
    while (state_.scale_denom < 8 && shortest >= least_side * 2 * state_.scale_denom) state_.scale_denom *= 2;
    run([&] { jpeg_start_decompress(&state_); });
    const bool is_cmyk = state_.out_color_space == JCS_CMYK;
    if (!is_cmyk && state_.output_components != 1 && state_.output_components != 3) {
      fail(Code::BadData, "expected a grey, colour or CMYK JPEG image, found {} channels", state_.output_components);
    }
    PictureShrinker shrinker(state_.output_width, state_.output_height, std::min(state_.output_components, 3),
                             least_side);
    std::vector<std::uint8_t> row(Index{state_.output_width} * state_.output_components);
    run([&] {
      for (Index y = 0; y < state_.output_height; ++y) {
        JSAMPROW start = row.data();
        jpeg_read_scanlines(&state_, &start, 1);
        if (is_cmyk) cmyk_to_rgb(row, state_.saw_Adobe_marker != 0);
        shrinker.add_row(y, row.data());
      }
    });
    Picture picture = shrinker.finish();
    const auto share = [&](Index side, Index scaled) {
      return static_cast<float>(side) / static_cast<float>(scaled * state_.scale_denom);
    };
    picture.width_share = share(header_.width, state_.output_width);
    picture.height_share = share(header_.height, state_.output_height);
    return picture;
  }

 private:
  static void on_error(j_common_ptr common) { std::longjmp(static_cast<JpegDecoder*>(common->client_data)->jump_, 1); }

  // libjpeg only warns where it makes pixels up. Its other warnings are about habits of real cameras, and a file that
  // lacks just its end marker is whole, unless more scans may have been due.
  static void on_message(j_common_ptr common, int /*level*/) {
    auto& self = *static_cast<JpegDecoder*>(common->client_data);
    const int code = common->err->msg_code;
    if (code == JWRN_JPEG_EOF) self.met_end_ = true;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC ||
        (code == JWRN_JPEG_EOF && (self.state_.progressive_mode != 0 || self.state_.arith_code != 0))) {
      on_error(common);
    }
  }

  template <class Calls>
  void run(const Calls& calls) {
    if (ends_without_jump(jump_, calls)) return;
    if (met_end_) fail(Code::BadData, "the JPEG image is cut short");
    std::array<char, JMSG_LENGTH_MAX> cause{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), cause.data());
    fail(Code::BadData, "the JPEG image cannot be decoded: {}", cause.data());
  }

  int orientation() const {
    for (jpeg_saved_marker_ptr marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      if (std::string_view(reinterpret_cast<const char*>(marker->data), marker->data_length).starts_with(exif_mark)) {
        return exif_orientation(std::span(marker->data, marker->data_length).subspan(exif_mark.size()));
      }
    }
    return 1;
  }

  std::FILE* file_;
  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf jump_{};
  bool met_end_ = false;
  PictureHeader header_;
};

}  // namespace

std::unique_ptr<ImageDecoder> jpeg_decoder(std::FILE* file) { return std::make_unique<JpegDecoder>(file); }

}  // namespace circlet
