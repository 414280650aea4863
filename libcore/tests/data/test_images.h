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

}  // namespace circlet::data_test
