#include "quantize/simulate/dropped_clamp.h"

#include <cmath>

#include "ops/operator.h"

namespace circlet {
namespace {

constexpr std::string_view activation_field = "fused_activation_function";

}  // namespace

bool may_have_dropped_clamp(const Model& model, const Operator& op) {
  return !quantization_facts(model, op).clamp_options.empty() && !op.options.flag(activation_field);
}

kernels::Clamp dropped_clamp(const QuantParams& qparams) {
  const auto [low, high] = qparams.span();
  if (low != 0) return {};
  return std::abs(high - 6) < qparams.scale ? kernels::Clamp{0, high} : kernels::Clamp{.low = 0};
}

bool restore_dropped_clamp(const Model& model, const Subgraph& subgraph, Operator& op) {
  if (!may_have_dropped_clamp(model, op)) return false;
  const std::optional<QuantParams> qparams = qparams_of(subgraph.tensors[op.outputs[0]]);
  const kernels::Clamp bounds = qparams ? dropped_clamp(*qparams) : kernels::Clamp{};
  if (!bounds.active()) return false;
  const std::string_view table = quantization_facts(model, op).clamp_options;
  if (op.options.table != table) op.options = {table};
  std::erase_if(op.options.fields, [](const Options::Field& field) { return field.name == activation_field; });
  const bool ends_at_six = std::isfinite(bounds.high);
  // Named and copied, since GCC 12 warns falsely about moving the variant of a temporary.
  const Options::Field clamp{activation_field, std::int64_t{ends_at_six ? 3 : 1}, ends_at_six ? "RELU6" : "RELU"};
  op.options.fields.push_back(clamp);
  return true;
}

}  // namespace circlet
