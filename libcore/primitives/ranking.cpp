#include "primitives/ranking.h"

#include "graph/primitive.h"

namespace circlet {

Value ranking(Value x, Index count, Order order) {
  Shape shape = x.shape();
  shape.back() = count;
  return x.graph->add({make_primitive(prim::Ranking{order == Order::LargestFirst}), {x.id}, shape, Element::Integer});
}

}  // namespace circlet
