#include "test_images.h"

#include <png.h>

#include <cstdio>
#include <cstdlib>

// After FILE is declared.
#include <jpeglib.h>

namespace circlet::data_test {
namespace {

// A big-endian TIFF header, and a directory with the one entry.
std::vector<std::uint8_t> exif_with(int orientation) {
  std::vector<std::uint8_t> tiff{'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0};
  tiff[19] = orientation;
  return tiff;
}

}  // namespace

TestImage filled_image(int width, int height, const std::vector<std::uint8_t>& pixel) {
  TestImage image{width, height, static_cast<int>(pixel.size())};
  for (int i = 0; i < width * height; ++i) image.bytes.insert(image.bytes.end(), pixel.begin(), pixel.end());
  return image;
}

std::string png_file(const TestImage& image, const PngOptions& options) {
  constexpr int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(reinterpret_cast<const char*>(bytes), size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, image.width, image.height, options.bits,
               options.palette.empty() ? colour_types[image.channels - 1] : PNG_COLOR_TYPE_PALETTE,
               options.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  if (!options.palette.empty()) {
    png_set_PLTE(png, info, reinterpret_cast<png_const_colorp>(options.palette.data()), options.palette.size() / 3);
  }
  std::vector<std::uint8_t> exif = exif_with(options.orientation), bytes = image.bytes;
  if (options.orientation != 0) png_set_eXIf_1(png, info, exif.size(), exif.data());
  std::vector<png_bytep> rows(image.height);
  for (int y = 0; y < image.height; ++y) rows[y] = &bytes[y * (bytes.size() / image.height)];
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_PACKING, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

std::string jpeg_file(const TestImage& image, bool progressive, int orientation) {
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &buffer, &size);
  state.image_width = image.width;
  state.image_height = image.height;
  state.input_components = image.channels;
  state.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : image.channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, 100, TRUE);
  if (progressive) jpeg_simple_progression(&state);
  jpeg_start_compress(&state, TRUE);
  std::vector<std::uint8_t> exif{'E', 'x', 'i', 'f', 0, 0}, bytes = image.bytes;
  for (const std::uint8_t byte : exif_with(orientation)) exif.push_back(byte);
  if (orientation != 0) jpeg_write_marker(&state, JPEG_APP0 + 1, exif.data(), exif.size());
  for (int y = 0; y < image.height; ++y) {
    JSAMPROW row = &bytes[y * (bytes.size() / image.height)];
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::string file(reinterpret_cast<const char*>(buffer), size);
  std::free(buffer);
  return file;
}

}  // namespace circlet::data_test
