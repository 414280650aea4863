#include "ops/registry.h"

#include <algorithm>

namespace circlet {

std::span<const OperatorDefinition> all_operators() {
  static const Family all = [] {
    Family joined;
#define FAMILY(name) std::ranges::copy(name##_operators(), std::back_inserter(joined));
#include "ops/families/families.def"
#undef FAMILY
    std::ranges::sort(joined, {}, &OperatorDefinition::type);
    return joined;
  }();
  return all;
}

const OperatorDefinition* find_operator(std::string_view type) {
  const auto all = all_operators();
  const auto found = std::ranges::lower_bound(all, type, {}, &OperatorDefinition::type);
  return found != all.end() && found->type == type ? &*found : nullptr;
}

const OperatorDefinition* find_operator(const OperatorCode& code) {
  if (code.type != "CUSTOM") return find_operator(code.type);
  const OperatorDefinition* definition = find_operator(code.custom_code);
  if (definition == nullptr || definition->custom.read_options == nullptr) return nullptr;
  return definition->custom.version == 0 || definition->custom.version == code.version ? definition : nullptr;
}

const QuantizationFacts& quantization_facts(const Model& model, const Operator& op) {
  const OperatorDefinition* definition = find_operator(model, op);
  return definition != nullptr ? definition->quantization : quantization_facts(model.type_of(op));
}

const QuantizationFacts& quantization_facts(std::string_view type) {
  static constexpr QuantizationFacts none;
  const OperatorDefinition* definition = find_operator(type);
  return definition != nullptr ? definition->quantization : none;
}

}  // namespace circlet
