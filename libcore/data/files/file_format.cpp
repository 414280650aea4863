#include "data/files/file_format.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "data/files/npy_header.h"
#include "data/files/words.h"

namespace circlet {

DetectedFormat detect_format(std::string_view start) {
  using namespace std::string_view_literals;
  using enum FileFormat;
  struct Magic {
    std::string_view bytes;  // '?' is any byte
    DetectedFormat detected;
  };
  static constexpr Magic signatures[] = {
      {npy_magic, {Npy, "a .npy array"}},
      {"PK\3\4", {Zip, "a zip or .npz archive"}},
      {"PK\5\6", {Zip, "a zip or .npz archive"}},
      {"\xff\xd8\xff", {Jpeg, "a JPEG image"}},
      {"\x89PNG", {Png, "a PNG image"}},
      {"GIF8?a", {Gif, "a GIF image"}},
      {"RIFF????WEBP", {Webp, "a WebP image"}},
      {"BM????\0\0\0\0"sv, {Bmp, "a BMP image"}},
      {"II*\0"sv, {Tiff, "a TIFF image"}},
      {"MM\0*"sv, {Tiff, "a TIFF image"}},
      {"II+\0\x08\0"sv, {Tiff, "a TIFF image"}},
      {"MM\0+\0\x08"sv, {Tiff, "a TIFF image"}},
      {"????ftyphei", {OtherImage, "a HEIC image"}},
      {"????ftypmif1", {OtherImage, "a HEIF image"}},
      {"????ftypavif", {OtherImage, "an AVIF image"}},
      {"\x89HDF", {Other, "an HDF5 file"}},
      {"\xd0\xcf\x11\xe0", {Other, "an old Excel or other Office file"}},
      {"version https://", {Other, "a Git LFS pointer"}},
      {"<!DOCTYPE", {Other, "a web page"}},
      {"<!doctype", {Other, "a web page"}},
      {"<html", {Other, "a web page"}},
  };
  const auto matches = [](char wanted, char found) { return wanted == '?' || wanted == found; };
  for (const auto& [bytes, detected] : signatures) {
    if (std::ranges::equal(bytes, start.substr(0, bytes.size()), matches)) return detected;
  }
  return {};
}

std::string extension_of(std::string_view path) {
  std::filesystem::path name = folded_case(path);
  if (name.extension() == ".gz") name = name.stem();
  return name.extension();
}

bool has_image_extension(std::string_view path) {
  constexpr std::array extensions{".jpg", ".jpeg", ".jpe",  ".jfif", ".png",  ".gif", ".webp",
                                  ".bmp", ".tif",  ".tiff", ".heic", ".heif", ".avif"};
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

bool has_clip_extension(std::string_view path) {
  constexpr std::array extensions{".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"};
  return std::ranges::count(extensions, extension_of(path)) > 0;
}

bool is_meant_as_image(const std::string& path) {
  if (has_image_extension(path)) return true;
  std::array<char, format_signature_bytes> start{};
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), start.size());
  return is_image(detect_format({start.data(), static_cast<std::size_t>(file.gcount())}).format);
}

}  // namespace circlet
