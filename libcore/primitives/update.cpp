#include "primitives/update.h"

#include "graph/primitive.h"
#include "primitives/constant.h"
#include "primitives/movement.h"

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

}  // namespace

Value total(Value partial) {
  if (!partial.node().sums_samples) return partial;
  return partial.graph->add(
      {make_primitive(prim::SumWorkers{}), {partial.id}, partial.shape(), Element::Real, Phase::Finish});
}

void clip_norm(std::span<const Value> gradients, double limit) {
  for (const Value gradient : gradients) {
    const Value source = source_of(gradient);
    add_effect(*source.graph, prim::SquaredNorm{}, {source.id});
  }
  add_effect(*gradients[0].graph, prim::Clip{limit}, {});
}

void update(Value parameter, Value gradient, const kernels::UpdateRule& rule) {
  Graph& graph = *parameter.graph;
  const Value source = source_of(gradient);
  std::vector<NodeId> inputs{source.id, parameter.id};
  for (int moment = 0; moment < count_moments(rule); ++moment) {
    inputs.push_back(zero_variable(graph, gradient.shape()).id);
    graph[inputs.back()].place = parameter.node().place;
  }
  add_effect(graph, prim::Update{}, std::move(inputs));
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

void keep(Value variable) { add_effect(*variable.graph, prim::Keep{}, {variable.id}); }

}  // namespace circlet
