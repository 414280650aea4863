#include "data/files/array_file.h"

#include <optional>
#include <string_view>
#include <utility>

#include "base/byte_order_mark.h"
#include "base/diagnostic.h"
#include "base/limits.h"
#include "data/files/csv_table.h"
#include "data/files/file_format.h"
#include "data/files/npy_header.h"

namespace circlet {
namespace {

using namespace std::string_view_literals;

// A tensor's axes, one for the samples and a spare axis of 1.
constexpr int most_axes = limits::rank + 2;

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
  start = without_byte_order_mark(start);
  const auto is_printable = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; };
  return start.size() >= 8 && start.find_first_of(",;\n") != start.npos && std::ranges::all_of(start, is_printable);
}

// Any bytes would pass for raw data if their number happened to fit.
void refuse_other_formats(const std::string& path, std::string_view start) {
  if (start.empty()) fail(Code::BadData, "{}: expected a .npy, IDX, CSV or raw file, found an empty file", path);
  const auto [format, description] = detect_format(start);
  // The signatures of images are short enough to begin raw data by chance.
  const bool is_photo = start.starts_with("\xff\xd8\xff\xe0") || start.starts_with("\xff\xd8\xff\xe1");
  const bool may_be_chance = is_image(format) && format != FileFormat::Png && !is_photo;
  if (format == FileFormat::Unknown || (may_be_chance && !has_image_extension(path))) return;
  fail(Code::BadData, "{}: expected a .npy, IDX, CSV or raw file, found {}{}", path, description,
       format == FileFormat::Other ? "" : compose("; give it to @data"));
}

}  // namespace

Array npy_array(const std::string& name, std::shared_ptr<const ByteSource> bytes) {
  const NpyHeader header = parse_npy_header(first_bytes(*bytes, longest_npy_header), name);
  Array array{name, header.type, header.shape, std::move(bytes), header.bytes, header.big_endian};
  check_extent(array, ".npy");
  if (header.fortran_order) return from_column_major(std::move(array));
  return array;
}

ArrayFile open_array_file(const std::string& path, const Port& port, ArrayUse use, const WantedColumns& columns) {
  Array content{.name = path, .bytes = open_bytes(path)};
  content.shape = {content.bytes->size()};
  const std::string start = first_bytes(*content.bytes, 512);
  if (start.starts_with(npy_magic)) return {npy_array(path, content.bytes)};

  // Raw pixels or audio can start like an IDX file, or like text, by chance. Wider numbers hardly can.
  const bool is_narrow = bits_per_element(port.type) <= 16;
  if (auto idx = idx_array(content, start); idx && (!is_narrow || fills_its_file(*idx))) {
    check_extent(*idx, "IDX");
    return {std::move(*idx)};
  }
  refuse_other_formats(path, start);
  const std::string extension = extension_of(path);
  if (extension == ".csv" || extension == ".tsv" || (!is_narrow && is_text(start))) {
    const CsvTable table(path, content.bytes, std::nullopt, columns);
    return {table.read_values(use == ArrayUse::Input && port.takes_reals()), ArrayForm::Table, table.value_names()};
  }
  return {std::move(content), ArrayForm::Raw};
}

}  // namespace circlet
