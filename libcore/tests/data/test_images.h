// Writes image files for the tests.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace circlet::data_test {

// [height, width, channels]; 16-bit samples take two bytes, the high one first.
struct TestImage {
  int width = 0;
  int height = 0;
  int channels = 1;
  std::vector<std::uint8_t> bytes;
};

TestImage filled_image(int width, int height, const std::vector<std::uint8_t>& pixel);

struct PngOptions {
  int bits = 8;
  bool interlaced = false;
  std::vector<std::uint8_t> palette;  // RGB triples
  int orientation = 0;                // 0 for no EXIF data
};
std::string png_file(const TestImage& image, const PngOptions& options = {});

// Four channels are CMYK as Adobe stores it, inverted.
std::string jpeg_file(const TestImage& image, bool progressive = false, int orientation = 0);

// Of three channels, and without loss.
std::string bmp_file(const TestImage& image);
std::string webp_file(const TestImage& image);

// Of greys below 128.
std::string gif_file(const TestImage& image);

struct TiffOptions {
  int bits = 8;
  bool tiled = false;
  bool in_planes = false;
  bool cmyk = false;
  int orientation = 1;
};
std::string tiff_file(const TestImage& image, const TiffOptions& options = {});

}  // namespace circlet::data_test
