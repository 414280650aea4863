#include "data/files/npz_file.h"

#include <zip.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "data/files/array_file.h"
#include "data/files/port_files.h"
#include "data/files/words.h"
#include "io/spool.h"

namespace circlet {
namespace {

constexpr std::string_view npy_extension = ".npy";

zip_t* open_npz_archive(const std::string& path) {
  int code = 0;
  if (zip_t* archive = zip_open(path.c_str(), ZIP_RDONLY, &code)) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail(Code::BadData, "{}: the .npz archive is cut short or damaged: {}", path, cause);
}

}  // namespace

NpzFile::NpzFile(std::string path) : path_(std::move(path)), archive_(open_npz_archive(path_), zip_discard) {
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* member = zip_get_name(archive_.get(), i, 0);
    const std::string_view name = member != nullptr ? member : "";
    if (name.ends_with(npy_extension)) names_.emplace_back(name.substr(0, name.size() - npy_extension.size()));
  }
  if (!names_.empty()) return;
  const bool is_workbook = zip_name_locate(archive_.get(), "xl/workbook.xml", 0) >= 0;
  fail(Code::BadData, "{}: expected an .npz archive of arrays, found {}", path_,
       is_workbook ? "an Excel workbook; save it as CSV UTF-8" : "a zip without any; if it holds images, unpack it");
}

Array NpzFile::input(const Port& port, bool is_first) const {
  if (auto array = find(port, is_first ? "x" : "")) return *array;
  fail(Code::BadData,
       "{}: expected an array named {} input {}, found {}; name them as in numpy.savez(FILE, x=..., y=...)", path_,
       is_first ? "x, or after the" : "after the", describe_port(port), list_some(names_));
}

std::optional<Array> NpzFile::target(const Port& port, bool is_first) const {
  auto array = find(port, is_first ? "y" : "");
  if (array || !is_first) return array;
  fail(Code::BadData, "{}: expected the targets in an array named y, found {}", path_, list_some(names_));
}

bool NpzFile::has_plain_targets() const { return std::ranges::count(names_, "y", folded_case) > 0; }

std::optional<Array> NpzFile::find(const Port& port, std::string_view plain_name) const {
  for (const std::string& wanted : {port.signature_name, port.name}) {
    if (!wanted.empty() && std::ranges::count(names_, wanted) > 0) return unpack(wanted);
  }
  const auto plain = std::ranges::find(names_, plain_name, folded_case);
  return plain_name.empty() || plain == names_.end() ? std::nullopt : std::optional(unpack(*plain));
}

Array NpzFile::unpack(const std::string& name) const {
  const std::string member = name + std::string(npy_extension), shown = fmt::format("{}, array {}", path_, name);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive_.get(), member.c_str(), 0),
                                                                zip_fclose);
  if (!file) fail(Code::BadData, "{}: cannot be unpacked: {}", shown, zip_strerror(archive_.get()));
  Spool spool(shown);
  std::vector<std::byte> chunk(1 << 18);
  // The read that finds the end verifies the checksum.
  while (const zip_int64_t count = zip_fread(file.get(), chunk.data(), chunk.size())) {
    if (count < 0) fail(Code::BadData, "{}: cannot be unpacked: {}", shown, zip_file_strerror(file.get()));
    spool.append(std::span(chunk).first(count));
  }
  return npy_array(shown, spool.finish());
}

}  // namespace circlet
