#include "primitives/exchange.h"

#include "graph/primitive.h"

namespace circlet {

Value model_input(Graph& graph, int input, const Shape& shape, Element element) {
  return graph.add({make_primitive(prim::Input{input}), {}, shape, element, Phase::Pass});
}

Value model_target(Graph& graph, const TargetName& name, const Shape& shape) {
  return graph.add({make_primitive(prim::Target{name}), {}, shape, Element::Real, Phase::Pass});
}

void emit_output(Value value, int output) {
  value.graph->add({make_primitive(prim::Output{output}), {value.id}, {0}, Element::Real, Phase::Pass});
}

Value argument(Graph& graph, std::string_view name) {
  const int slot = graph.slots().declare_argument<float>(name);
  return graph.add({.primitive = make_primitive(prim::Argument{slot}), .phase = Phase::Step});
}

}  // namespace circlet
