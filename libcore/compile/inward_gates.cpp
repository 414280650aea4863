#include "compile/inward_gates.h"

#include "graph/primitive.h"

namespace circlet {

void pass_gradients_inward(Graph& graph, const FreeScales& scales) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& gate = graph[id];
    if (gate.as<prim::UnaryGradient>() == nullptr || gate.inputs.size() < 2) continue;
    const Node& result = graph[gate.inputs[1]];
    const auto* round = result.as<prim::Round>();
    const Place& place = result.place;
    if (round == nullptr || place.tensor < 0 || gate.place.op != place.op) continue;
    const int range = scales.range_of({place.subgraph, place.tensor});
    if (range == FreeScales::fixed || scales.ranges[range].is_hidden) continue;
    prim::RangeGate inward{*round};
    inward.of.range = prim::MovingRange{.passes_inward = true};
    gate.primitive = make_primitive(inward);
  }
  graph.forget_shared();
}

}  // namespace circlet
