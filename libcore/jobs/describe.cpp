#include "jobs/describe.h"

#include <algorithm>
#include <set>

#include "compile/check_operators.h"
#include "compile/training_graph.h"
#include "jobs/prepare.h"

namespace circlet {
namespace {

void add_saturating(Index& sum, Index term) { sum += std::min(term, std::numeric_limits<Index>::max() - sum); }

// How often a called subgraph runs is known only by unrolling. Where that fails, each counts once.
void count_unrolled_macs(const Model& model, ModelCosts& costs) try {
  const Prepared prepared = prepare(model, {}, nullptr, [](const Diagnostic&) {});
  for (auto& operators : costs.operators) std::ranges::fill(operators, Cost{});
  for (const LoweredOperator& op : prepared.forward.operators) {
    add_saturating(costs.operators[op.subgraph][op.op].macs, op.macs);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace

ModelCosts count_costs(const Model& model) {
  ModelCosts costs;
  for (const std::vector<Index>& macs : check_operators(model).macs) {
    std::vector<Cost>& operators = costs.operators.emplace_back();
    for (const Index count : macs) operators.push_back({.macs = count});
  }
  if (model.subgraphs.size() > 1) count_unrolled_macs(model, costs);
  for (const auto& operators : costs.operators) {
    for (const Cost& cost : operators) add_saturating(costs.total.macs, cost.macs);
  }
  for (const ConstantUse& use : find_constant_uses(model, 0)) {
    if (!use.is_parameter) continue;
    const Index count = element_count(model.subgraphs[use.subgraph].tensors[use.tensor].shape);
    costs.operators[use.subgraph][use.op].parameters += count;
    costs.total.parameters += count;
  }
  return costs;
}

std::vector<BackwardStep> describe_backward(const Model& model, const TrainSettings& settings, const Warn& warn) {
  Prepared prepared = prepare(model, settings.run, &settings.selection, warn);
  Forward& forward = prepared.forward;
  const Losses losses = add_losses(forward, prepared.entry.outputs, prepared.target_kinds(), settings.run.loss);
  const std::vector<NodeId> gradients = add_backward(prepared.model, forward, losses, warn);
  const auto has_gradient = [&](NodeId id) { return id != no_node && gradients[id] != no_node; };

  std::vector<int> shares(gradients.size());
  for (const LoweredOperator& op : forward.operators) {
    if (std::ranges::none_of(op.outputs, has_gradient)) continue;
    for (const NodeId input : op.inputs) {
      if (has_gradient(input) && std::ranges::count(op.outputs, input) == 0) ++shares[input];
    }
  }

  std::vector<BackwardStep> steps;
  std::set<std::pair<int, int>> listed;  // a loop's body is listed once
  for (auto op = forward.operators.rbegin(); op != forward.operators.rend(); ++op) {
    if (std::ranges::none_of(op->outputs, has_gradient) || !listed.emplace(op->subgraph, op->op).second) continue;
    BackwardStep step{op->subgraph, op->op};
    // Tensors go by the numbers of the user's file, where split constants have no copies yet.
    const Subgraph& subgraph = model.subgraphs[op->subgraph];
    for (std::size_t position = 0; position < op->inputs.size(); ++position) {
      const NodeId input = op->inputs[position];
      if (!has_gradient(input)) continue;
      const Node& node = forward.graph[input];
      const int tensor = subgraph.operators[op->op].inputs[position];
      const TensorClass kind = !node.per_sample()  ? TensorClass::Gradient
                               : shares[input] > 1 ? TensorClass::DisposableBackprop
                                                   : TensorClass::Backprop;
      const bool is_variable = node.primitive->traits.is_variable;
      step.gradients.push_back({tensor, is_variable ? subgraph.tensors[tensor].shape : node.shape, kind});
    }
    if (!step.gradients.empty()) steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace circlet
