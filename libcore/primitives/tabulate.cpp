#include "primitives/tabulate.h"

#include "graph/primitive.h"
#include "primitives/movement.h"

namespace circlet {

Value tabulate_integers(Graph& graph, Index count, std::function<Index(Index)> element) {
  return graph.add({.primitive = make_primitive(prim::Table{.integer = std::move(element)}),
                    .shape = {count},
                    .element = Element::Integer});
}

Value tabulate_reals(Graph& graph, Index count, std::function<float(Index)> element) {
  return graph.add({.primitive = make_primitive(prim::Table{.real = std::move(element)}), .shape = {count}});
}

Value iota(Graph& graph, Index count) { return tabulate_integers(graph, count, std::identity{}); }

Value along_axis(Value vector, int axis, int rank) {
  Shape shape(rank - axis, 1);
  shape[0] = vector.count();
  return reshape(vector, shape);
}

}  // namespace circlet
