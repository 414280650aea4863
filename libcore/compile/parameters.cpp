#include "compile/parameters.h"

#include <algorithm>

#include "ops/operator.h"

namespace circlet {
namespace {

bool is_real_constant(const Model& model, const Tensor& tensor) {
  return (is_float(tensor.type) || tensor.quantized()) && !tensor.is_variable && !model.data_of(tensor).empty();
}

bool is_vector(const Shape& shape) {
  return std::ranges::count_if(shape, [](Index size) { return size > 1; }) == 1;
}

}  // namespace

std::vector<ConstantUse> find_constant_uses(const Model& model, int entry_subgraph) {
  const Subgraph& subgraph = model.subgraphs[entry_subgraph];
  std::vector<ConstantUse> uses;
  std::vector<bool> depends_on_parameter(subgraph.tensors.size());
  for (int index = 0; index < std::ssize(subgraph.operators); ++index) {
    const Operator& op = subgraph.operators[index];
    const OperatorDefinition* definition = find_operator(model.type_of(op));
    const bool follows = std::ranges::any_of(op.inputs, [&](int t) { return t >= 0 && depends_on_parameter[t]; });
    bool depends = follows;
    for (int position = 0; position < std::ssize(op.inputs); ++position) {
      const int tensor = op.inputs[position];
      if (tensor < 0 || !is_real_constant(model, subgraph.tensors[tensor])) continue;
      const bool is_parameter =
          definition != nullptr && definition->parameters.contains(position) &&
          (!definition->only_vector_parameters || (follows && is_vector(subgraph.tensors[tensor].shape)));
      uses.push_back({entry_subgraph, index, position, tensor, index, is_parameter});
      depends = depends || is_parameter;
    }
    for (const int output : op.outputs) {
      if (output >= 0) depends_on_parameter[output] = depends;
    }
  }
  return uses;
}

}  // namespace circlet
