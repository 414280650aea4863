#include "data/files/data_path.h"

#include <filesystem>

#include "base/diagnostic.h"
#include "data/files/file_format.h"

namespace circlet {

DataPath open_data_path(const std::string& path) {
  using enum DataPath::Kind;
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) return {Folder, nullptr};
  const auto bytes = open_bytes(path);
  const std::string start = first_bytes(*bytes, 512);
  const auto [format, description] = detect_format(start);
  if (format == FileFormat::Zip) return {Npz, bytes};
  if (is_image(format)) return {Image, bytes};
  const bool is_utf16 = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");  // the CSV reader says so
  if (format == FileFormat::Unknown && has_image_extension(path)) return {Image, bytes};
  if (format == FileFormat::Unknown && (is_utf16 || start.find('\0') == start.npos)) return {Csv, bytes};
  fail(Code::BadData, "{}: @data takes a folder of images, an image, an .npz file or CSV in UTF-8, found {}{}", path,
       description.empty() ? "other content" : description,
       format == FileFormat::Other ? "" : compose("; arrays go to @input and @target"));
}

}  // namespace circlet
