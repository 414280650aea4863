#include "edit/scaling_constants.h"

#include "edit/output_sources.h"
#include "quantize/scheme/real_values.h"
#include "select/parameters.h"

namespace circlet {

// Such a model ends in a DIV by the factors, and a SUB that gives the values their means.
std::vector<float> value_factors_of(const Model& model, const Entry& entry) {
  if (entry.outputs.empty() || entry.outputs[0].shape.empty()) return {};
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const auto computed_by = [&](int tensor, std::string_view type) -> const Operator* {
    const std::vector<int> sources = find_output_sources(model, subgraph, tensor).computing;
    if (sources.size() != 1) return nullptr;
    const Operator& op = subgraph.operators[sources[0]];
    return model.type_of(op) == type ? &op : nullptr;
  };
  const Operator* shift = computed_by(entry.outputs[0].tensor, "SUB");
  const Operator* spread = shift != nullptr ? computed_by(shift->inputs[0], "DIV") : nullptr;
  if (spread == nullptr) return {};
  const Tensor& factors = subgraph.tensors[stored_sources(model, subgraph)[spread->inputs[1]]];
  if (!factors.name.starts_with(scaling_constant_prefix) || !is_real_constant(model, factors) ||
      factors.shape != Shape{entry.outputs[0].shape.back()})
    return {};
  return dense_reals(model, subgraph, factors);
}

}  // namespace circlet
