// What the readers of each format have in common. Their errors give the cause, and the caller adds the file's name.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "data/images/picture.h"

namespace circlet {

struct PictureHeader {
  Index width = 0;  // as stored
  Index height = 0;
  int orientation = 1;
  bool is_deep = false;  // 16 bits a sample
};

class ImageDecoder {
 public:
  ImageDecoder() = default;
  ImageDecoder(const ImageDecoder&) = delete;
  ImageDecoder& operator=(const ImageDecoder&) = delete;
  virtual ~ImageDecoder() = default;

  // Call it first. decode() may yet change the orientation, which a PNG file can state after its pixels.
  virtual const PictureHeader& read_header() = 0;
  // May shrink a side, but not below `least_side`.
  virtual Picture decode(Index least_side) = 0;
  // In place of that: the whole picture in samples of 16 bits, each the number that is stored, and for a palette its
  // index. Nothing for a format other than PNG.
  virtual std::optional<Picture> decode_numbers() { return std::nullopt; }
};

// The file is at its start, and outlives the decoder.
std::unique_ptr<ImageDecoder> jpeg_decoder(std::FILE* file);
std::unique_ptr<ImageDecoder> png_decoder(std::FILE* file);
std::unique_ptr<ImageDecoder> bmp_decoder(std::FILE* file);
std::unique_ptr<ImageDecoder> gif_decoder(std::FILE* file);
std::unique_ptr<ImageDecoder> webp_decoder(std::FILE* file);
std::unique_ptr<ImageDecoder> tiff_decoder(std::FILE* file);

inline constexpr std::string_view exif_mark("Exif\0\0", 6);

// From EXIF data that starts at its TIFF header; 1 if it has no valid orientation.
int exif_orientation(std::span<const std::uint8_t> tiff);

// Whether `calls` ended without a longjmp to `on_error`, which is how libjpeg and libpng fail. A jump runs no
// destructors, so `calls` must own nothing.
template <class Calls>
bool ends_without_jump(std::jmp_buf& on_error, const Calls& calls) {
  if (setjmp(on_error) != 0) return false;
  calls();
  return true;
}

}  // namespace circlet
