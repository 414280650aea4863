#include "format/zip/zip_files.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "format/zip/appended_zip.h"
#include "format/zip/libzip_parts.h"

namespace circlet {
namespace {

class Archive {
 public:
  // libzip wants offsets that count from the zip's own start, and reads both pieces where they lie.
  explicit Archive(const Bytes& zip) : pieces_(relocate_zip(zip, 0)) {
    const std::vector<zip_buffer_fragment_t> fragments = fragments_of(std::array{pieces_.files, pieces_.directory});
    ZipError error;
    zip_source_t* source = zip_source_buffer_fragment_create(fragments.data(), fragments.size(), 0, error.get());
    if (source != nullptr) archive_.reset(zip_open_from_source(source, ZIP_RDONLY, error.get()));
    if (archive_) return;
    zip_source_free(source);
    fail(Code::CorruptFile, "{}", error.cause());
  }

  std::vector<ZipListing::File> files() const {
    std::vector<ZipListing::File> all;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      zip_stat_t status;
      if (zip_stat_index(archive_.get(), i, 0, &status) != 0) refuse();
      all.push_back({status.name, status.size, status.crc});
    }
    return all;
  }

  std::string read_start(const std::string& name, std::size_t bytes) const {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive_.get(), name.c_str(), 0),
                                                                  zip_fclose);
    if (!file) refuse();
    std::string text;
    std::array<char, 1 << 14> piece;
    // The checksum is verified by the read that finds the end.
    for (zip_int64_t count = 1; count > 0 && text.size() < bytes;) {
      count = zip_fread(file.get(), piece.data(), std::min(piece.size(), bytes - text.size()));
      if (count < 0) fail(Code::CorruptFile, "{}", zip_file_strerror(file.get()));
      text.append(piece.data(), count);
    }
    return text;
  }

 private:
  [[noreturn]] void refuse() const { fail(Code::CorruptFile, "{}", zip_strerror(archive_.get())); }

  ZipPieces pieces_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

std::vector<std::string> split_lines(std::string_view text) {
  text = without_byte_order_mark(text);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

}  // namespace

ZipListing list_zip(const Bytes& zip) try {
  return zip.empty() ? ZipListing{} : ZipListing{Archive(zip).files()};
} catch (const Error& error) {
  return {.damage = error.what()};
}

std::vector<ZipLines> read_zip_lines(const Bytes& zip, const std::vector<std::string>& names, std::size_t byte_limit) {
  std::optional<Archive> archive;
  std::vector<ZipLines> files;
  for (const std::string& name : names) {
    try {
      if (zip.empty()) fail(Code::CorruptFile, "no zip is appended to the model");
      if (!archive) archive.emplace(zip);
      const std::string text = archive->read_start(name, byte_limit + 1);
      ZipLines file{name, split_lines(text), text.size() <= byte_limit};
      if (!file.complete && !text.ends_with('\n') && !file.lines.empty()) file.lines.pop_back();
      files.push_back(std::move(file));
    } catch (const Error& error) {
      files.push_back({.file = name, .complete = false, .damage = error.what()});
    }
  }
  return files;
}

}  // namespace circlet
