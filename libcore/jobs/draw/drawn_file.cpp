#include "jobs/draw/drawn_file.h"

#include <cstdio>  // ahead of jpeglib.h

#include <jpeglib.h>
#include <png.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <new>
#include <string_view>

#include "data/images/image_decoder.h"
#include "io/output_file.h"

namespace circlet {
namespace {

constexpr std::string_view drawn_mark = "Drawn by circlet predict";
constexpr std::size_t mark_within_bytes = 96;

std::uint8_t* row_of(const Canvas& canvas, Index y) {
  return const_cast<std::uint8_t*>(&canvas.pixels()[y * canvas.width() * 3]);  // neither library writes to it
}

// Into memory, both libraries can fail only for want of it.
bool write_drawn_png(const Canvas& canvas, std::FILE* stream) {
  std::string key = "Comment", text(drawn_mark);
  png_text comment{.compression = PNG_TEXT_COMPRESSION_NONE, .key = key.data(), .text = text.data()};
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto write = [&] {
    png_init_io(png, stream);
    png_set_compression_level(png, 2);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_IHDR(png, info, canvas.width(), canvas.height(), 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info, &comment, 1);
    png_write_info(png, info);
    for (Index y = 0; y < canvas.height(); ++y) png_write_row(png, row_of(canvas, y));
    png_write_end(png, nullptr);
  };
  const bool is_written = info != nullptr && ends_without_jump(png_jmpbuf(png), write);
  png_destroy_write_struct(&png, &info);
  return is_written;
}

bool write_drawn_jpeg(const Canvas& canvas, std::FILE* stream) {
  std::jmp_buf on_error;
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors), .client_data = &on_error};
  errors.error_exit = [](j_common_ptr common) { std::longjmp(*static_cast<std::jmp_buf*>(common->client_data), 1); };
  const bool is_written = ends_without_jump(on_error, [&] {
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, stream);
    jpeg.image_width = canvas.width();
    jpeg.image_height = canvas.height();
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 90, TRUE);
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;  // so that thin lines keep their colour
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_marker(&jpeg, JPEG_COM, reinterpret_cast<const JOCTET*>(drawn_mark.data()), drawn_mark.size());
    for (Index y = 0; y < canvas.height(); ++y) {
      JSAMPROW row = row_of(canvas, y);
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
  jpeg_destroy_compress(&jpeg);
  return is_written;
}

}  // namespace

std::string encode_drawing(const Canvas& canvas, DrawnFormat format) {
  char* bytes = nullptr;
  std::size_t size = 0;
  std::FILE* stream = open_memstream(&bytes, &size);
  if (stream == nullptr) throw std::bad_alloc();
  const bool is_written =
      format == DrawnFormat::Jpeg ? write_drawn_jpeg(canvas, stream) : write_drawn_png(canvas, stream);
  const bool is_closed = std::fclose(stream) == 0;
  const std::unique_ptr<char, void (*)(void*)> owned(bytes, std::free);
  if (!is_written || !is_closed) throw std::bad_alloc();
  return {bytes, size};
}

void write_drawn_file(const Canvas& canvas, const std::string& path) {
  const std::string bytes = encode_drawing(canvas, path.ends_with(".jpg") ? DrawnFormat::Jpeg : DrawnFormat::Png);
  OutputFile file(path);
  file.append(std::as_bytes(std::span(bytes)));
  file.commit();
}

bool is_drawn_file(const std::string& path) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return false;
  std::string start(mark_within_bytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(drawn_mark) != std::string::npos;
}

}  // namespace circlet
