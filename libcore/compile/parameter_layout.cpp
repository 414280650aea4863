#include "compile/parameter_layout.h"

#include <map>

#include "graph/nest.h"
#include "graph/primitive.h"
#include "kernels/copy.h"
#include "primitives/movement.h"

namespace circlet {

void adopt_fast_layouts(Forward& forward) {
  Graph& graph = forward.graph;
  const std::vector<int> readers = count_readers(graph, forward.outputs);
  std::map<NodeId, Parameter*> read_once;
  for (Parameter& parameter : forward.parameters) {
    if (readers[parameter.variable] == 1) read_once[parameter.variable] = &parameter;
  }

  std::map<NodeId, NodeId> moved;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto* view = graph.value(id).as<prim::View>();
    const auto found = view != nullptr && readers[id] > 0 ? read_once.find(graph[id].inputs[0]) : read_once.end();
    if (found == read_once.end() || view->window.repeats() || graph[id].count() != graph[found->first].count())
      continue;
    // view(variable(constant)) becomes variable(view(constant)).
    Node& first = graph[found->first];
    Node& second = graph[id];
    found->second->layout = view->window;
    found->second->variable = moved[found->first] = id;
    std::swap(first.primitive, second.primitive);
    first.shape = second.shape;
    first.phase = Phase::Once;
    second.place = first.place;
  }
  graph.forget_shared();

  for (LoweredOperator& op : forward.operators) {
    for (NodeId& input : op.inputs) {
      if (const auto found = moved.find(input); found != moved.end()) input = found->second;
    }
  }
}

std::vector<float> in_file_layout(const Parameter& parameter, std::span<const float> values) {
  if (!parameter.layout) return {values.begin(), values.end()};
  std::vector<float> stored(values.size());
  const Nest nest{*parameter.layout, Strided::whole(parameter.layout->shape)};
  kernels::copy(nest.for_samples(1, {}), stored.data(), values.data());
  return stored;
}

void from_file_layout(const Parameter& parameter, std::span<const float> stored, std::span<float> values) {
  const Strided window = parameter.layout.value_or(Strided::whole({std::ssize(values)}));
  kernels::copy(Nest{Strided::whole(window.shape), window}.for_samples(1, {}), values.data(), stored.data());
}

std::vector<float> trained_elements(std::vector<float> all, const Shape& shape, const std::optional<UnitRange>& units) {
  if (!units) return all;
  std::vector<float> part;
  for_each_trained_run(shape, *units, [&](Index in_tensor, Index /*in_part*/, Index count) {
    part.insert(part.end(), all.begin() + in_tensor, all.begin() + in_tensor + count);
  });
  return part;
}

}  // namespace circlet
