// The magic, two version bytes, a little-endian length, and a Python dictionary of that length:
//   {'descr': '<f4', 'fortran_order': False, 'shape': (60000, 28, 28), }
#include "data/files/npy_header.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/diagnostic.h"

namespace circlet {
namespace {

struct NpyType {
  std::string_view code;
  TensorType type;
};

constexpr NpyType npy_types[] = {
    {"f2", TensorType::Float16},     {"f4", TensorType::Float32},   {"f8", TensorType::Float64},
    {"i1", TensorType::Int8},        {"i2", TensorType::Int16},     {"i4", TensorType::Int32},
    {"i8", TensorType::Int64},       {"u1", TensorType::UInt8},     {"u2", TensorType::UInt16},
    {"u4", TensorType::UInt32},      {"u8", TensorType::UInt64},    {"b1", TensorType::Bool},
    {"c16", TensorType::Complex128}, {"c8", TensorType::Complex64},
};

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The dictionary's text from the key's value on; empty without the key.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const auto position = dictionary.find(key);
  if (position == dictionary.npos) return {};
  return skip(skip(dictionary.substr(position + key.size()), "'\""), ": ");
}

std::optional<Shape> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  Shape shape;
  for (text = skip(text, "( "); !text.starts_with(')');) {
    Index size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc{} || size < 0) return std::nullopt;
    shape.push_back(size);
    text = skip(text.substr(end - text.data()), "L, ");  // Python 2 wrote "28L"
  }
  return shape;
}

// `value` starts at a quoted byte order and type, such as '<f4'.
TensorType parse_type(std::string_view value, const std::string& path) {
  const std::string_view code = skip(value.substr(1, value.find(value[0], 1) - 1), "<>|=");
  const auto* known = std::ranges::find(npy_types, code, &NpyType::code);
  if (known != std::end(npy_types) && is_numeric(known->type)) return known->type;
  std::string found = fmt::format("the NumPy type '{}'", code.substr(0, 16));
  if (value.starts_with('[')) found = "records with named fields";
  if (code.starts_with('O')) found = "pickled Python objects, as from rows of unequal length";
  if (code.starts_with('U') || code.starts_with('S')) found = "strings";
  fail(Code::BadData, "{}: expected an array of floats, integers or bools, found {}", path, found);
}

}  // namespace

std::string npy_header(TensorType type, const Shape& shape) {
  const auto* known = std::ranges::find(npy_types, type, &NpyType::type);
  if (known == std::end(npy_types)) fail(Code::BadData, "a .npy file cannot hold the type {}", to_string(type));
  std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                       bits_per_element(type) == 8 ? '|' : '<', known->code, fmt::join(shape, ", "),
                                       shape.size() == 1 ? "," : "");
  constexpr std::size_t prefix_bytes = npy_magic.size() + 4, alignment = 64;
  dictionary.append(alignment - 1 - (prefix_bytes + dictionary.size()) % alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() & 0xff),
                                       static_cast<char>(dictionary.size() >> 8)};
  return std::string(npy_magic) + version_and_length + dictionary;
}

NpyHeader parse_npy_header(std::string_view start, const std::string& path) {
  constexpr Index length_offset = npy_magic.size() + 2;
  if (std::ssize(start) < length_offset + 4) fail(Code::BadData, "{}: the .npy header is cut short", path);
  const auto byte_at = [&](Index offset) -> Index { return static_cast<unsigned char>(start[offset]); };
  const Index version = byte_at(npy_magic.size());
  if (version < 1 || version > 3) fail(Code::BadData, "{}: expected .npy version 1 to 3, found {}", path, version);

  const Index length_bytes = version == 1 ? 2 : 4;
  Index length = 0;
  for (Index i = 0; i < length_bytes; ++i) length |= byte_at(length_offset + i) << (8 * i);
  const Index header_bytes = length_offset + length_bytes + length;
  if (header_bytes > std::ssize(start)) fail(Code::BadData, "{}: the .npy header is cut short or damaged", path);

  const std::string_view dictionary = start.substr(length_offset + length_bytes, length);
  const std::string_view type = value_of(dictionary, "descr"), order = value_of(dictionary, "fortran_order");
  const auto shape = parse_shape(value_of(dictionary, "shape"));
  if (type.size() < 2 || !shape || !(order.starts_with("True") || order.starts_with("False"))) {
    fail(Code::BadData, "{}: the .npy header is damaged: expected 'descr', 'fortran_order' and 'shape'", path);
  }
  return {.type = parse_type(type, path),
          .shape = *shape,
          .big_endian = type[1] == '>',
          .fortran_order = order.starts_with("True"),
          .bytes = header_bytes};
}

}  // namespace circlet
