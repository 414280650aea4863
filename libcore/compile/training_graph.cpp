#include "compile/training_graph.h"

#include "primitives/update.h"

namespace circlet {
namespace {

Diagnostic explain_missing_gradient(const Model& model, const Graph& graph, const Parameter& parameter, NodeId stop) {
  std::string cause = "no output with a target depends on it";
  if (stop != no_node) {
    const Place& place = graph[stop].place;
    cause = place.op < 0 ? "it reaches the loss only through integers"
                         : operator_label(model, place.subgraph, place.op) + " has no gradient";
  }
  const auto [subgraph, tensor] = parameter.tensor;
  return {Code::NoGradient,
          fmt::format("{} gets no gradient: {}", tensor_label(model, subgraph, tensor), cause),
          {subgraph, -1, tensor},
          Severity::Warning};
}

}  // namespace

std::vector<NodeId> add_backward(const Model& model, Forward& forward, const Objective& objective, const Warn& warn) {
  const std::vector<Seed> seeds = seeds_of(objective);
  const std::vector<NodeId> stops = find_gradient_stops(forward.graph, seeds);
  std::vector<NodeId> variables;
  variables.reserve(forward.parameters.size());
  for (const Parameter& parameter : forward.parameters) variables.push_back(parameter.variable);
  std::vector<NodeId> gradients = differentiate(forward.graph, variables, seeds);

  std::erase_if(forward.parameters, [&](const Parameter& parameter) {
    if (gradients[parameter.variable] != no_node) return false;
    warn(explain_missing_gradient(model, forward.graph, parameter, stops[parameter.variable]));
    return true;
  });
  if (forward.parameters.empty()) fail(Code::NothingTrains, "nothing trains: no gradient reaches a selected parameter");
  return gradients;
}

void add_updates(Forward& forward, std::span<const NodeId> gradients, const kernels::UpdateRule& rule,
                 std::optional<double> norm_limit) {
  Graph& graph = forward.graph;
  if (norm_limit) {
    std::vector<Value> all;
    all.reserve(forward.parameters.size());
    for (const Parameter& parameter : forward.parameters) all.push_back(graph.value(gradients[parameter.variable]));
    graph.work_on({}, true);
    clip_norm(all, *norm_limit);
  }
  for (const Parameter& parameter : forward.parameters) {
    graph.work_on(graph[parameter.variable].place, true);
    update(graph.value(parameter.variable), graph.value(gradients[parameter.variable]), rule);
  }
}

void add_descents(Forward& forward, std::span<const NodeId> gradients) {
  Graph& graph = forward.graph;
  for (const Parameter& parameter : forward.parameters) {
    graph.work_on(graph[parameter.variable].place, true);
    descend(graph.value(parameter.variable), graph.value(gradients[parameter.variable]));
  }
}

}  // namespace circlet
