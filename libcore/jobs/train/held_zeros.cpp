#include "jobs/train/held_zeros.h"

#include <algorithm>

#include "compile/parameter_layout.h"
#include "model/large_layers.h"
#include "ops/operator.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/real_values.h"

namespace circlet {
namespace {

// Kernels, matrices and tables, of any size.
std::set<TensorRef> find_weights_of_layers(const Workload& workload) {
  const Model& model = workload.model;
  std::set<TensorRef> weights;
  for (const ConstantUse& use : needed_constant_uses(model, workload.entry)) {
    const Subgraph& subgraph = model.subgraphs[use.subgraph];
    const OperatorDefinition* definition = find_operator(model, subgraph.operators[use.op]);
    const bool is_arithmetic = definition != nullptr && definition->only_vector_parameters;
    if (!use.is_bias && !is_arithmetic && subgraph.tensors[use.tensor].shape.size() > 1) weights.insert(use.stored());
  }
  return weights;
}

}  // namespace

std::set<TensorRef> find_large_weights(const Workload& workload) {
  std::set<TensorRef> weights;
  for (const ConstantUse& use : needed_constant_uses(workload.model, workload.entry)) {
    const Subgraph& subgraph = workload.model.subgraphs[use.subgraph];
    if (use.is_parameter && use.position == 1 && is_large_layer(workload.model, subgraph, subgraph.operators[use.op]))
      weights.insert(use.stored());
  }
  return weights;
}

std::vector<Parameter> find_held_parameters(const Workload& workload, const ForwardNodes& forward,
                                            const Pruning& pruning) {
  if (!pruning.share && !pruning.holds_zeros) return {};
  std::set<TensorRef> tensors = find_large_weights(workload);
  if (pruning.holds_zeros) tensors.merge(find_weights_of_layers(workload));
  std::vector<Parameter> held = forward.parameters;
  std::erase_if(held, [&](const Parameter& parameter) { return !tensors.contains(parameter.tensor); });
  return held;
}

void stop_gradients_at_zeros(Prepared& prepared, const Pruning& pruning, std::span<NodeId> gradients) {
  Graph& graph = prepared.forward.graph;
  for (const Parameter& parameter : find_held_parameters(prepared, prepared.forward, pruning)) {
    const Value weights = graph.value(parameter.variable), gradient = graph.value(gradients[parameter.variable]);
    graph.work_on(weights.node().place, true);
    gradients[parameter.variable] = select(weights, gradient, scalar(gradient, 0)).id;
  }
}

std::vector<float> first_values(const Model& model, const Parameter& parameter) {
  const Subgraph& subgraph = model.subgraphs[parameter.tensor.subgraph];
  const Tensor& tensor = subgraph.tensors[parameter.tensor.tensor];
  return trained_elements(real_elements(model, with_block_scales(model, subgraph, tensor)), tensor.shape,
                          parameter.units);
}

void restore_stored_zeros(const Model& model, const Parameter& parameter, Session& session) {
  const std::span<float> weights = session.write(parameter.variable);
  std::vector<float> stored(weights.size());
  from_file_layout(parameter, first_values(model, parameter), stored);
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (stored[i] == 0) weights[i] = 0;
  }
}

ZeroCount count_zero_weights(const Model& model, const std::set<TensorRef>& tensors) {
  ZeroCount count;
  for (const TensorRef ref : tensors) {
    const Subgraph& subgraph = model.subgraphs[ref.subgraph];
    const std::vector<float> values = dense_reals(model, subgraph, subgraph.tensors[ref.tensor]);
    count.zeros += std::ranges::count(values, 0.0F);
    count.weights += std::ssize(values);
  }
  return count;
}

}  // namespace circlet
