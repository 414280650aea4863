// The part of test_images.h that writes BMP, GIF, WebP and TIFF.
#include <tiffio.h>
#include <webp/encode.h>

#include <sstream>

#include "data_files.h"
#include "test_images.h"

namespace circlet::data_test {
namespace {

std::string little_endian(std::initializer_list<int> numbers, int bytes_each) {
  std::string bytes;
  for (const int number : numbers) {
    for (int i = 0; i < bytes_each; ++i) bytes += static_cast<char>(number >> (8 * i));
  }
  return bytes;
}

// Of one plane, or of all if `plane` is -1. Zeros lie beyond the image.
std::string tiff_block(const TestImage& image, int bits, int left, int top, int width, int height, int plane) {
  std::string block;
  for (int y = top; y < top + height; ++y) {
    for (int i = left * image.channels; i < (left + width) * image.channels; ++i) {
      if (plane >= 0 && i % image.channels != plane) continue;
      const bool is_inside = y < image.height && i < image.width * image.channels;
      const int first = (y * image.width * image.channels + i) * bits / 8;
      for (int byte = bits / 8; byte-- > 0;) block += static_cast<char>(is_inside ? image.bytes[first + byte] : 0);
    }
  }
  return block;
}

}  // namespace

std::string bmp_file(const TestImage& image) {
  std::string rows;
  for (int y = image.height; y-- > 0;) {
    for (int i = 0; i < image.width * 3; ++i) {
      rows += static_cast<char>(image.bytes[y * image.width * 3 + i / 3 * 3 + 2 - i % 3]);
    }
    rows.resize((rows.size() + 3) / 4 * 4);
  }
  return "BM" + little_endian({54 + static_cast<int>(rows.size()), 0, 54, 40, image.width, image.height}, 4) +
         little_endian({1, 24}, 2) + std::string(24, '\0') + rows;
}

std::string webp_file(const TestImage& image) {
  std::uint8_t* bytes = nullptr;
  const std::size_t size =
      WebPEncodeLosslessRGB(image.bytes.data(), image.width, image.height, image.width * 3, &bytes);
  std::string file(bytes, bytes + size);
  WebPFree(bytes);
  return file;
}

// With 128 colours a code is a byte, and stays one if the table is cleared before each.
std::string gif_file(const TestImage& image) {
  const std::string size = little_endian({image.width, image.height}, 2);
  std::string file = "GIF89a" + size + little_endian({0x86, 0, 0}, 1);
  for (int grey = 0; grey < 128; ++grey) file += little_endian({grey, grey, grey}, 1);
  file += ',' + little_endian({0, 0}, 2) + size + little_endian({0, 7}, 1);
  for (const std::uint8_t grey : image.bytes) file += little_endian({2, 128, grey}, 1);
  return file + little_endian({1, 129, 0, ';'}, 1);
}

std::string tiff_file(const TestImage& image, const TiffOptions& options) {
  Files files;
  const std::string path = files.add("");
  TIFF* tiff = TIFFOpen(path.c_str(), "w");
  const int width = options.tiled ? 16 : image.width, height = options.tiled ? 16 : 1;
  const int colours = image.channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
  const std::pair<int, int> fields[] = {
      {TIFFTAG_IMAGEWIDTH, image.width},
      {TIFFTAG_IMAGELENGTH, image.height},
      {TIFFTAG_BITSPERSAMPLE, options.bits},
      {TIFFTAG_SAMPLESPERPIXEL, image.channels},
      {TIFFTAG_PHOTOMETRIC, options.cmyk ? PHOTOMETRIC_SEPARATED : colours},
      {TIFFTAG_PLANARCONFIG, options.in_planes ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
      {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
      {TIFFTAG_ORIENTATION, options.orientation},
      {options.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, height},
  };
  for (const auto& [tag, value] : fields) TIFFSetField(tiff, tag, value);
  if (options.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, width);
  const auto write = options.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
  int number = 0;
  for (int plane = 0; plane < (options.in_planes ? image.channels : 1); ++plane) {
    for (int top = 0; top < image.height; top += height) {
      for (int left = 0; left < image.width; left += width) {
        std::string block = tiff_block(image, options.bits, left, top, width, height, options.in_planes ? plane : -1);
        write(tiff, number++, block.data(), std::ssize(block));
      }
    }
  }
  TIFFClose(tiff);
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace circlet::data_test
