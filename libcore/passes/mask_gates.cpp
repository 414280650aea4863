#include "passes/mask_gates.h"

#include <map>
#include <utility>

#include "graph/primitive.h"
#include "primitives/bit_mask.h"

namespace circlet {
namespace {

struct Gate {
  NodeId value = no_node;
  kernels::Clamp open;
};

Gate gate_of(const Node& node) {
  const auto* gradient = node.as<prim::UnaryGradient>();
  if (gradient == nullptr || gradient->function.function != kernels::Unary::Clamp)
    return {node.fused.gate, node.fused.open};
  return {node.inputs[1], {gradient->function.a, gradient->function.b}};
}

// By storage, the gates that are the only reader of their activation after the forward pass.
std::map<NodeId, Gate> find_lone_gates(const Program& program) {
  const Graph& graph = program.graph;
  std::vector<int> reads(graph.size());
  for (int position = program.backward_begin; position < program.size(); ++position) {
    Node::for_each_operand(program.at(position), [&](NodeId operand) { ++reads[storage_of(graph, operand)]; });
  }
  std::map<NodeId, Gate> gates;
  for (int position = program.backward_begin; position < program.finish_begin; ++position) {
    const Gate gate = gate_of(program.at(position));
    if (gate.value == no_node || !graph[gate.value].per_sample()) continue;
    if (const NodeId stored = storage_of(graph, gate.value); reads[stored] == 1) gates[stored] = gate;
  }
  return gates;
}

}  // namespace

int mask_gates(Program& program) {
  Graph& graph = program.graph;
  const std::map<NodeId, Gate> gates = find_lone_gates(program);
  Sections sections = program.sections();

  std::map<NodeId, NodeId> masks;
  for (const NodeId id : std::exchange(sections.forward, {})) {
    sections.forward.push_back(id);
    const auto gate = gates.find(id);
    if (gate == gates.end()) continue;
    graph.work_on(graph[id].place, false);
    sections.forward.push_back(masks[gate->second.value] = pack_mask(graph.value(id), gate->second.open).id);
  }

  for (const NodeId id : std::exchange(sections.backward, {})) {
    if (const auto mask = masks.find(gate_of(graph[id]).value); mask != masks.end()) {
      Node ungated = graph[id];
      const Place place = ungated.place;
      graph.work_on(place, true);
      NodeId gradient = ungated.inputs[0];
      if (std::exchange(ungated.fused.gate, no_node) != no_node) {
        sections.backward.push_back(gradient = graph.add(std::move(ungated)).id);
      }
      graph[id] = apply_mask(graph.value(gradient), graph.value(mask->second)).node();
      graph[gradient].place.tensor = graph[id].place.tensor = place.tensor;
    }
    sections.backward.push_back(id);
  }
  program.reorder(sections);
  return static_cast<int>(masks.size());
}

}  // namespace circlet
