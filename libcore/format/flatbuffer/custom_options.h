// Reads and edits a custom operator's options, which the file holds as bytes: a FlexBuffer, or a C struct.
#pragma once

#include <initializer_list>
#include <string_view>

#include "base/bytes.h"
#include "model/options.h"

namespace circlet {

struct FlexField {
  enum Kind { Integer, Real, Integers };

  std::string_view name;  // in static storage
  Kind kind = Integer;
};

// Those of these fields that a FlexBuffer's map has. A bool is an Integer. Throws BadOption if the bytes are no such
// map, or a field is of another kind.
Options read_flex_options(const Bytes& bytes, std::initializer_list<FlexField> fields);

// The FlexBuffer with this field set, and its other numbers and texts as they were. Throws BadOption at anything else.
Bytes with_flex_integer(const Bytes& bytes, std::string_view name, std::int64_t value);

// A struct that starts with int32 members of these names. Throws BadOption if the bytes are too few.
Options read_struct_options(const Bytes& bytes, std::initializer_list<std::string_view> members);

}  // namespace circlet
