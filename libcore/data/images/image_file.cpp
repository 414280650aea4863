#include "data/images/image_file.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/file_format.h"

namespace circlet {
namespace {

std::string signature_of(std::FILE* file) {
  std::string start(format_signature_bytes, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), file));
  return start;
}

std::unique_ptr<ImageDecoder> decoder_for(std::FILE* file) {
  const std::string start = file != nullptr ? signature_of(file) : "";
  if (file == nullptr || std::ferror(file) != 0 || std::fseek(file, 0, SEEK_SET) != 0) {
    fail(Code::Io, "cannot be read: {}", std::generic_category().message(errno));
  }
  const auto [format, description] = detect_format(start);
  if (format == FileFormat::Jpeg) return jpeg_decoder(file);
  if (format == FileFormat::Png) return png_decoder(file);
  if (format == FileFormat::Bmp) return bmp_decoder(file);
  if (format == FileFormat::Gif) return gif_decoder(file);
  if (format == FileFormat::Webp) return webp_decoder(file);
  if (format == FileFormat::Tiff) return tiff_decoder(file);
  const std::string_view unknown = start.empty() ? "an empty file" : "other content";
  fail(Code::BadData, "expected a JPEG, PNG, BMP, GIF, WebP or TIFF image, found {}{}",
       description.empty() ? unknown : description, format == FileFormat::OtherImage ? "; convert it" : "");
}

}  // namespace

ImageFile::ImageFile(const std::string& path)
    : file_(std::fopen(path.c_str(), "rbe"), std::fclose),
      decoder_(decoder_for(file_.get())),
      header_(&decoder_->read_header()) {
  const Index width = header_->width, height = header_->height;
  if (width == 0 || height == 0) fail(Code::BadData, "expected an image, found {} by {} pixels", width, height);
  if (std::max(width, height) > limits::image_side || width * height > limits::image_pixels) {
    fail(Code::LimitExceeded, "expected at most {} pixels and {} a side, found {} by {}; shrink the image",
         limits::image_pixels, limits::image_side, width, height);
  }
}

ImageLayout ImageFile::size() const {
  if (swaps_axes(header_->orientation)) return {.height = header_->width, .width = header_->height};
  return {.height = header_->height, .width = header_->width};
}

void ImageFile::decode(const ImageLayout& layout, std::span<float> out) {
  // Boxes alias, so the last halving is left to the resizer's filter.
  Picture picture = decoder_->decode(2 * std::max(layout.height, layout.width));
  fit_picture(std::move(picture), header_->orientation, layout, out);
}

Picture ImageFile::decode_numbers() {
  std::optional<Picture> picture = decoder_->decode_numbers();
  if (!picture) fail(Code::BadData, "expected a PNG of class numbers, found another format; export the mask as a PNG");
  return std::move(*picture);
}

void ImageFile::decode_crop(const Crop& crop, const ImageLayout& layout, std::span<float> out) {
  const double side = 2 * static_cast<double>(std::max(layout.height, layout.width)) / crop.least_share;
  if (!uncropped_) uncropped_ = decoder_->decode(static_cast<Index>(std::min<double>(side, limits::image_side)));
  fit_window(*uncropped_, header_->orientation, crop.window, layout, out);
}

}  // namespace circlet
