#include "format/flatbuffer/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#include "base/diagnostic.h"

namespace circlet {
namespace {

double flex_number(const flexbuffers::Reference& value, std::string_view name) {
  if (!value.IsNumeric() && !value.IsBool()) fail(Code::BadOption, "the option {} is no number", name);
  return value.AsDouble();
}

// Runtimes read an int32, and truncate a float.
std::int64_t flex_integer(const flexbuffers::Reference& value, std::string_view name) {
  const double number = flex_number(value, name);
  if (std::isnan(number) || std::abs(number) > std::numeric_limits<std::int32_t>::max()) {
    fail(Code::BadOption, "the option {} is {}; expected a 32-bit integer", name, number);
  }
  return static_cast<std::int64_t>(number);
}

std::vector<std::int64_t> flex_integers(const flexbuffers::Reference& value, std::string_view name) {
  const auto read = [&](const auto& list) {
    std::vector<std::int64_t> numbers(list.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = flex_integer(list[i], name);
    return numbers;
  };
  if (value.IsTypedVector()) return read(value.AsTypedVector());
  if (!value.IsUntypedVector()) fail(Code::BadOption, "the option {} is no list", name);
  return read(value.AsVector());
}

// The map lies in `copy`.
flexbuffers::Map verified_map(const Bytes& bytes, std::vector<std::uint8_t>& copy) {
  const std::size_t size = bytes.size();
  if (size == 0) fail(Code::MissingOptions, "it has no custom options; expected a FlexBuffer");
  if (size >= FLATBUFFERS_MAX_BUFFER_SIZE) fail(Code::BadOption, "its custom options are too large for a FlexBuffer");
  // The copy is aligned, and ends in a zero: the verifier of FlatBuffers 2 does not see to it that a key ends.
  copy.assign(size + 1, 0);
  std::memcpy(copy.data(), bytes.data(), size);
  if (!flexbuffers::VerifyBuffer(copy.data(), size) || !flexbuffers::GetRoot(copy.data(), size).IsMap()) {
    fail(Code::BadOption, "its custom options are damaged; expected a FlexBuffer with a map");
  }
  return flexbuffers::GetRoot(copy.data(), size).AsMap();
}

}  // namespace

Options read_flex_options(const Bytes& bytes, std::initializer_list<FlexField> fields) {
  std::vector<std::uint8_t> copy;
  const flexbuffers::Map map = verified_map(bytes, copy);
  Options options;
  for (const FlexField& field : fields) {
    const flexbuffers::Reference value = map[std::string(field.name)];
    if (value.IsNull()) continue;
    switch (field.kind) {
      case FlexField::Integer: options.fields.push_back({field.name, flex_integer(value, field.name)}); break;
      case FlexField::Real: options.fields.push_back({field.name, flex_number(value, field.name)}); break;
      case FlexField::Integers: options.fields.push_back({field.name, flex_integers(value, field.name)}); break;
    }
  }
  return options;
}

Bytes with_flex_integer(const Bytes& bytes, std::string_view name, std::int64_t value) {
  std::vector<std::uint8_t> copy;
  const flexbuffers::Map map = verified_map(bytes, copy);
  flexbuffers::Builder builder;
  const std::size_t start = builder.StartMap();
  builder.Int(std::string(name).c_str(), value);
  for (std::size_t i = 0; i < map.size(); ++i) {
    const char* key = map.Keys()[i].AsKey();
    const flexbuffers::Reference old = map.Values()[i];
    if (key == name || old.IsNull()) continue;
    if (old.IsBool()) {
      builder.Bool(key, old.AsBool());
    } else if (old.IsFloat()) {
      builder.Double(key, old.AsDouble());
    } else if (old.IsString()) {
      builder.String(key, old.AsString().str());
    } else {
      builder.Int(key, flex_integer(old, key));
    }
  }
  builder.EndMap(start);
  builder.Finish();
  return Bytes(builder.GetBuffer());
}

Options read_struct_options(const Bytes& bytes, std::initializer_list<std::string_view> members) {
  const std::size_t needed = members.size() * sizeof(std::int32_t);
  if (bytes.size() < needed) {
    fail(bytes.empty() ? Code::MissingOptions : Code::BadOption,
         "its custom options have {} bytes; expected {} or more", bytes.size(), needed);
  }
  Options options;
  for (const std::string_view name : members) {
    std::int32_t value = 0;
    std::memcpy(&value, bytes.data() + options.fields.size() * sizeof value, sizeof value);
    options.fields.push_back({name, std::int64_t{value}});
  }
  return options;
}

}  // namespace circlet
