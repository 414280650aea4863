#include "primitives/update.h"

#include "graph/primitive.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/slot_names.h"

namespace circlet {
namespace {

// Where a gradient is only the workers' total, its readers add up the copies themselves and save a pass.
Value source_of(Value gradient) {
  const Value stored = behind_reshapes(gradient);
  return stored.as<prim::SumWorkers>() != nullptr ? stored.input(0) : gradient;
}

void add_effect(Graph& graph, prim::Attributes attributes, std::vector<NodeId> inputs) {
  graph.add({make_primitive(std::move(attributes)), std::move(inputs), {0}, Element::Real, Phase::Finish});
}

void add_squared_norm(Value gradient, int slot) {
  add_effect(*gradient.graph, prim::SquaredNorm{slot}, {source_of(gradient).id});
}

int update_slot(Graph& graph) { return graph.slots().declare_argument<kernels::UpdateStep>(step_argument::update); }

}  // namespace

Value total(Value partial) {
  if (!partial.node().sums_samples) return partial;
  return partial.graph->add(
      {make_primitive(prim::SumWorkers{}), {partial.id}, partial.shape(), Element::Real, Phase::Finish});
}

void measure_squared_norms(std::string_view name, std::span<const Value> gradients) {
  int slot = gradients[0].graph->slots().declare(name, SlotKind::ProcessSum, static_cast<int>(gradients.size()));
  for (const Value gradient : gradients) add_squared_norm(gradient, slot++);
}

void clip_norm(std::span<const Value> gradients, double limit) {
  Graph& graph = *gradients[0].graph;
  const int slot = graph.slots().declare("squared norm", SlotKind::ProcessSum);
  for (const Value gradient : gradients) add_squared_norm(gradient, slot);
  add_effect(graph, prim::Clip{limit, slot, update_slot(graph)}, {});
}

Value sum_over_steps(Value x, bool squares) {
  const Value sum = zero_variable(*x.graph, x.shape());
  add_effect(*x.graph, prim::Accumulate{squares}, {total(x).id, sum.id});
  return sum;
}

void update(Value parameter, Value gradient, const kernels::UpdateRule& rule) {
  Graph& graph = *parameter.graph;
  const Value source = source_of(gradient);
  std::vector<NodeId> inputs{source.id, parameter.id};
  for (int moment = 0; moment < count_moments(rule); ++moment) {
    inputs.push_back(zero_variable(graph, gradient.shape()).id);
    graph[inputs.back()].place = parameter.node().place;
  }
  add_effect(graph, prim::Update{update_slot(graph)}, std::move(inputs));
}

void descend(Value parameter, Value change) {
  add_effect(*parameter.graph, prim::Accumulate{}, {source_of(change).id, parameter.id});
}

int count_moments(const kernels::UpdateRule& rule) {
  return rule.optimizer != kernels::Optimizer::Sgd ? 2 : rule.momentum != 0 ? 1 : 0;
}

std::map<NodeId, std::vector<NodeId>> moments_by_parameter(const Graph& graph) {
  std::map<NodeId, std::vector<NodeId>> moments;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.as<prim::Update>() == nullptr) continue;
    moments[node.inputs[1]] = {node.inputs.begin() + 2, node.inputs.end()};
  }
  return moments;
}

Value spare_copy(Value variable) {
  Graph& graph = *variable.graph;
  graph.work_on(variable.node().place, true);
  const Value copy = zero_variable(graph, variable.shape());
  graph[copy.id].place = variable.node().place;
  keep(copy);
  return copy;
}

Value keep(Value x) {
  if (x.per_sample()) fail(Code::Internal, "a value of each sample leaves a graph as an output, and cannot be kept");
  const Value whole = total(x);
  add_effect(*x.graph, prim::Keep{}, {whole.id});
  return whole;
}

}  // namespace circlet
