#include "format/flatbuffer/operator_names.h"

#include "base/diagnostic.h"
#include "format/flatbuffer/schema.h"

namespace circlet {
namespace {

constexpr std::string_view unknown_prefix = "UNKNOWN_";

// Circle's schema has all of tflite's.
const schema::Enum& operators() { return schema::of(Format::Circle).enums.at("BuiltinOperator"); }

}  // namespace

std::string operator_type(int number) {
  const auto* member = operators().find(number);
  return member != nullptr ? std::string(member->name) : fmt::format("{}{}", unknown_prefix, number);
}

int operator_number(std::string_view type) {
  if (const auto* member = operators().find(type)) return member->value;
  if (!type.starts_with(unknown_prefix)) fail(Code::Internal, "there is no operator type '{}'", type);
  return std::stoi(std::string(type.substr(unknown_prefix.size())));
}

}  // namespace circlet
