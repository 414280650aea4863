#include "format/operator_names.h"

#include "format/schema.h"
#include "graph/diagnostic.h"

namespace circlet {
namespace {

constexpr std::string_view unknown_prefix = "UNKNOWN_";

const schema::Enum& operators(Format format) { return schema::of(format).enums.at("BuiltinOperator"); }

}  // namespace

bool is_known_operator(std::string_view type, Format format) { return operators(format).find(type) != nullptr; }

std::string operator_type(int number) {
  const auto* member = operators(Format::Circle).find(number);
  return member != nullptr ? std::string(member->name) : fmt::format("{}{}", unknown_prefix, number);
}

int operator_number(std::string_view type) {
  if (const auto* member = operators(Format::Circle).find(type)) return member->value;
  if (!type.starts_with(unknown_prefix)) fail(Code::Internal, "there is no operator type '{}'", type);
  return std::stoi(std::string(type.substr(unknown_prefix.size())));
}

}  // namespace circlet
