#include "model/options.h"

namespace circlet {

const Options::Value* Options::find(std::string_view name) const {
  for (const Field& field : fields) {
    if (field.name == name) return &field.value;
  }
  return nullptr;
}

std::int64_t Options::integer(std::string_view name, std::int64_t absent) const {
  const Value* value = find(name);
  if (const auto* truth = std::get_if<bool>(value)) return *truth ? 1 : 0;
  const auto* number = std::get_if<std::int64_t>(value);
  return number != nullptr ? *number : absent;
}

double Options::real(std::string_view name) const {
  const auto* number = std::get_if<double>(find(name));
  return number != nullptr ? *number : 0;
}

std::vector<std::int64_t> Options::integers(std::string_view name) const {
  const auto* numbers = std::get_if<std::vector<std::int64_t>>(find(name));
  return numbers != nullptr ? *numbers : std::vector<std::int64_t>{};
}

}  // namespace circlet
