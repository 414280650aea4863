#include "primitives/exchange.h"

#include "graph/primitive.h"

namespace circlet {

Value model_input(Graph& graph, int input, const Shape& shape, Element element) {
  return graph.add({make_primitive(prim::Input{input}), {}, shape, element, Phase::Pass});
}

Value model_target(Graph& graph, int output, const Shape& shape) {
  return graph.add({make_primitive(prim::Target{output}), {}, shape, Element::Real, Phase::Pass});
}

void emit_output(Value value, int output) {
  value.graph->add({make_primitive(prim::Output{output}), {value.id}, {0}, Element::Real, Phase::Pass});
}

}  // namespace circlet
