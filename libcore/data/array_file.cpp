#include "data/array_file.h"

#include <optional>
#include <string_view>
#include <utility>

#include "data/npy_header.h"
#include "graph/diagnostic.h"
#include "graph/limits.h"

namespace circlet {
namespace {

using namespace std::string_view_literals;

// A tensor's axes, one for the samples and a spare axis of 1.
constexpr int most_axes = limits::rank + 2;

std::string first_bytes(const ByteSource& source, Index count) {
  std::string text(std::min(count, source.size()), '\0');
  source.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

bool fills_its_file(const Array& array) {
  const Index bytes = array.bytes->size() - array.offset;
  return bytes % array.element_bytes() == 0 && bytes / array.element_bytes() == element_count(array.shape);
}

void check_extent(const Array& array, std::string_view format) {
  if (array.shape.size() > most_axes) {
    fail(Code::LimitExceeded, "{}: expected at most {} axes, found {}", array.name, most_axes, array.shape.size());
  }
  if (fills_its_file(array)) return;
  const Index found = array.bytes->size() - array.offset;
  const bool is_short = found / array.element_bytes() < element_count(array.shape);
  fail(Code::BadData, "{}: the file {}: its {} header announces {} {}, and {} bytes follow it", array.name,
       is_short ? "is cut short" : "holds more than one array", format, to_string(array.type), to_string(array.shape),
       found);
}

Array npy_array(Array array) {
  const NpyHeader header = parse_npy_header(first_bytes(*array.bytes, longest_npy_header), array.name);
  array.type = header.type;
  array.shape = header.shape;
  array.offset = header.bytes;
  array.big_endian = header.big_endian;
  check_extent(array, ".npy");
  if (header.fortran_order) return from_column_major(std::move(array));
  return array;
}

std::optional<TensorType> idx_type(char code) {
  switch (code) {
    case 0x08: return TensorType::UInt8;
    case 0x09: return TensorType::Int8;
    case 0x0b: return TensorType::Int16;
    case 0x0c: return TensorType::Int32;
    case 0x0d: return TensorType::Float32;
    case 0x0e: return TensorType::Float64;
    default: return std::nullopt;
  }
}

// IDX: two zero bytes, the type, the rank, then 32-bit dimensions and the elements, all big-endian.
std::optional<Array> idx_array(Array array, std::string_view start) {
  if (start.size() < 4 || !start.starts_with("\0\0"sv)) return std::nullopt;
  const auto type = idx_type(start[2]);
  const int rank = static_cast<unsigned char>(start[3]);
  array.offset = 4 + 4 * rank;
  if (!type || rank < 1 || rank > most_axes || array.offset > std::ssize(start)) return std::nullopt;
  array.type = *type;
  array.big_endian = true;
  array.shape.assign(rank, 0);
  for (int i = 0; i < 4 * rank; ++i) {
    array.shape[i / 4] = array.shape[i / 4] << 8 | static_cast<unsigned char>(start[4 + i]);
  }
  return array;
}

bool is_text(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  const auto is_printable = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; };
  return start.size() >= 8 && start.find_first_of(",;\n") != start.npos && std::ranges::all_of(start, is_printable);
}

// Any bytes would pass for raw data if their number happened to fit.
void refuse_other_formats(const std::string& path, std::string_view start, bool may_look_like_text) {
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"PK\3\4", "a zip or .npz archive"},  {"\x89PNG", "a PNG image"},  {"\xff\xd8\xff\xe0", "a JPEG image"},
      {"\xff\xd8\xff\xe1", "a JPEG image"}, {"\x89HDF", "an HDF5 file"},
  };
  std::string_view found = start.empty() ? "an empty file" : !may_look_like_text && is_text(start) ? "text" : "";
  for (const auto& [signature, format] : signatures) {
    if (start.starts_with(signature)) found = format;
  }
  if (!found.empty()) fail(Code::BadData, "{}: expected a .npy, IDX or raw file, found {}", path, found);
}

}  // namespace

ArrayFile open_array_file(const std::string& path, TensorType raw_type) {
  Array content{.name = path, .bytes = open_bytes(path)};
  content.shape = {content.bytes->size()};
  const std::string start = first_bytes(*content.bytes, 512);
  if (start.starts_with(npy_magic)) return {npy_array(std::move(content))};

  // Raw pixels or audio can start like an IDX file, or like text, by chance. Wider numbers hardly can.
  const bool is_narrow = bits_per_element(raw_type) <= 16;
  if (auto idx = idx_array(content, start); idx && (!is_narrow || fills_its_file(*idx))) {
    check_extent(*idx, "IDX");
    return {std::move(*idx)};
  }
  refuse_other_formats(path, start, is_narrow);
  return {std::move(content), true};
}

}  // namespace circlet
