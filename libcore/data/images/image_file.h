// Opens and decodes a picture.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "data/images/image_decoder.h"
#include "data/images/picture_crop.h"

namespace circlet {

// A JPEG, PNG, BMP, GIF, WebP or TIFF file, whatever its name. Errors give the cause without the path.
class ImageFile {
 public:
  // Reads only the header, and refuses an image past the limits.
  explicit ImageFile(const std::string& path);

  // Upright, with one channel.
  ImageLayout size() const;
  bool is_deep() const { return header_->is_deep; }
  int orientation() const { return header_->orientation; }
  // As the decoder's, and in place of decode(). Throws unless the file is a PNG.
  Picture decode_numbers();
  // As fit_picture. Call it once.
  void decode(const ImageLayout& layout, std::span<float> out);
  // In its place, for each of the picture's crops.
  void decode_crop(const Crop& crop, const ImageLayout& layout, std::span<float> out);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<ImageDecoder> decoder_;
  const PictureHeader* header_ = nullptr;  // the decoder's
  std::optional<Picture> uncropped_;
};

}  // namespace circlet
