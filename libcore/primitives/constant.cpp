#include "primitives/constant.h"

#include <bit>

#include "graph/primitive.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

// Apart from the keys of views, which start with a node.
constexpr Index scalar_key = -1;

Value scalar_of(Graph& graph, Element element, double value) {
  const Bytes bytes = element == Element::Real ? Bytes(std::vector{static_cast<float>(value)})
                                               : Bytes(std::vector{static_cast<std::int64_t>(value)});
  return graph.add_shared(
      {scalar_key, static_cast<Index>(element), std::bit_cast<Index>(value)},
      {.primitive = make_primitive(prim::Constant{bytes, native_type(element)}), .element = element});
}

}  // namespace

Value constant(Graph& graph, Bytes bytes, TensorType stored_as, const Shape& shape, Element element) {
  auto primitive = make_primitive(prim::Constant{std::move(bytes), stored_as});
  return graph.add({.primitive = std::move(primitive), .shape = shape, .element = element});
}

Value constant(Graph& graph, std::vector<float> values, const Shape& shape) {
  return constant(graph, Bytes(std::move(values)), TensorType::Float32, shape, Element::Real);
}

Value constant(Graph& graph, std::vector<std::int64_t> values, const Shape& shape) {
  return constant(graph, Bytes(std::move(values)), TensorType::Int64, shape, Element::Integer);
}

Value scalar(Value like, double value) { return scalar_of(*like.graph, like.node().element, value); }

Value zeros(Graph& graph, const Shape& shape, Element element) {
  return broadcast_to(scalar_of(graph, element, 0), shape);
}

Value variable(Value initial) {
  return initial.graph->add({.primitive = make_primitive(prim::Variable{}),
                             .inputs = {initial.id},
                             .shape = initial.shape(),
                             .phase = Phase::Step});
}

Value zero_variable(Graph& graph, const Shape& shape) {
  return graph.add({.primitive = make_primitive(prim::Variable{}), .shape = shape, .phase = Phase::Step});
}

}  // namespace circlet
