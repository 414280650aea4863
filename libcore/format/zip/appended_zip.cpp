// A zip is its files, a directory with an entry for each, perhaps a zip64 end record and its locator, and an end
// record.
#include "format/zip/appended_zip.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/diagnostic.h"

namespace circlet {
namespace {

using Position = std::uint64_t;

constexpr std::uint32_t file_mark = 0x04034b50, entry_mark = 0x02014b50, end_mark = 0x06054b50;
constexpr std::uint32_t end64_mark = 0x06064b50, locator_mark = 0x07064b50;
constexpr Position entry_bytes = 46, end_bytes = 22, end64_bytes = 56, locator_bytes = 20, longest_comment = 0xffff;
constexpr std::uint32_t see_zip64 = 0xffffffff;

struct Number {
  Position at = 0;
  std::size_t bytes = 0;
};

// 0 outside the zip, which is no record's mark.
std::uint64_t load(const Bytes& zip, Number number) {
  std::uint64_t value = 0;
  if (number.at < zip.size() && number.bytes <= zip.size() - number.at) {
    std::memcpy(&value, zip.data() + number.at, number.bytes);
  }
  return value;
}

std::optional<Position> find_end_record(const Bytes& zip) {
  for (Position back = end_bytes; back <= std::min<Position>(zip.size(), end_bytes + longest_comment); ++back) {
    if (load(zip, {zip.size() - back, 4}) == end_mark) return zip.size() - back;
  }
  return std::nullopt;
}

// Where a directory entry keeps the offset of its file.
Number file_offset(const Bytes& zip, Position entry) {
  if (load(zip, {entry + 42, 4}) != see_zip64) return {entry + 42, 4};
  Position extra = entry + entry_bytes + load(zip, {entry + 28, 2});
  const Position extras_end = extra + load(zip, {entry + 30, 2});
  while (extra < extras_end && load(zip, {extra, 2}) != 1) extra += 4 + load(zip, {extra + 2, 2});
  const int wide_sizes = (load(zip, {entry + 20, 4}) == see_zip64) + (load(zip, {entry + 24, 4}) == see_zip64);
  return {extra + 4 + 8 * wide_sizes, 8};
}

struct Layout {
  Position start = 0;
  Position directory = 0;
  Position bias = 0;            // a stored offset less the position that it means, modulo 2^64
  std::vector<Number> offsets;  // all of them, which lie from the directory on
};

std::optional<Layout> scan(const Bytes& zip, Position end) {
  const Position locator = end - locator_bytes, end64 = locator - end64_bytes;
  const bool is_zip64 = load(zip, {locator, 4}) == locator_mark && load(zip, {end64, 4}) == end64_mark;
  const Position directory_end = is_zip64 ? end64 : end;
  const Position directory_size = load(zip, is_zip64 ? Number{end64 + 40, 8} : Number{end + 12, 4});
  const Number directory_offset = is_zip64 ? Number{end64 + 48, 8} : Number{end + 16, 4};
  if (directory_size > directory_end) return std::nullopt;

  const Position directory = directory_end - directory_size;
  Layout layout{directory, directory, load(zip, directory_offset) - directory, {directory_offset}};
  if (is_zip64) layout.offsets.push_back({locator + 8, 8});
  if (is_zip64 && load(zip, {end + 16, 4}) != see_zip64) layout.offsets.push_back({end + 16, 4});

  for (Position entry = directory; entry < directory_end;) {
    const Number offset = file_offset(zip, entry);
    const Position file = load(zip, offset) - layout.bias;
    if (load(zip, {entry, 4}) != entry_mark || load(zip, {file, 4}) != file_mark) return std::nullopt;
    if (offset.at + offset.bytes > directory_end) return std::nullopt;
    layout.start = std::min(layout.start, file);
    layout.offsets.push_back(offset);
    entry += entry_bytes + load(zip, {entry + 28, 2}) + load(zip, {entry + 30, 2}) + load(zip, {entry + 32, 2});
  }
  return layout;
}

}  // namespace

AppendedZip find_zip(const Bytes& tail) {
  const std::optional<Position> end = find_end_record(tail);
  if (!end) return {};
  const std::optional<Layout> layout = scan(tail, *end);
  if (!layout) return {.damaged = true};
  return {tail.slice(layout->start, tail.size() - layout->start)};
}

ZipPieces relocate_zip(const Bytes& zip, std::uint64_t origin) {
  const std::optional<Position> end = find_end_record(zip);
  const std::optional<Layout> layout = end ? scan(zip, *end) : std::nullopt;
  if (!layout) fail(Code::CorruptFile, "the zip that is appended to the model is damaged");

  std::vector<std::byte> directory(zip.data() + layout->directory, zip.data() + zip.size());
  for (const Number& offset : layout->offsets) {
    const Position moved = load(zip, offset) - layout->bias + origin;
    std::memcpy(&directory[offset.at - layout->directory], &moved, offset.bytes);
  }
  return {zip.slice(0, layout->directory), Bytes(std::move(directory))};
}

void append_zip(const Bytes& zip, std::uint64_t position, const AppendBytes& append) {
  // Past 4 GB, 32-bit offsets can only count from the zip's own start, which zip readers accept too.
  const ZipPieces pieces = relocate_zip(zip, position + zip.size() < see_zip64 ? position : 0);
  append(pieces.files.span());
  append(pieces.directory.span());
}

}  // namespace circlet
