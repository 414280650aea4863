// Tells files apart by their first bytes, since extensions are often wrong.
#pragma once

#include <string>
#include <string_view>

namespace circlet {

enum class FileFormat { Unknown, Npy, Zip, Jpeg, Png, Bmp, Gif, Webp, Tiff, OtherImage, Other };

inline bool is_image(FileFormat format) {
  using enum FileFormat;
  return format != Unknown && format != Npy && format != Zip && format != Other;
}

struct DetectedFormat {
  FileFormat format = FileFormat::Unknown;
  std::string_view description;  // "a WebP image"; empty if unknown
};

inline constexpr int format_signature_bytes = 16;

DetectedFormat detect_format(std::string_view start);

// In lower case and with its dot, ignoring a last ".gz".
std::string extension_of(std::string_view path);
bool has_image_extension(std::string_view path);
bool has_clip_extension(std::string_view path);

// Whether the file's name or first bytes say that it is an image, of any format.
bool is_meant_as_image(const std::string& path);

}  // namespace circlet
