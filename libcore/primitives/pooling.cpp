#include "primitives/pooling.h"

#include "primitives/gradient_rules.h"

namespace circlet {
namespace {

Value add_pool(Value x, const kernels::Window& window, bool takes_maximum) {
  const Shape& shape = x.shape();
  return x.graph->add({.primitive = make_primitive(prim::Pool{{window, shape[3]}, takes_maximum}),
                       .inputs = {x.id},
                       .shape = {shape[0], window.out_h, window.out_w, shape[3]}});
}

}  // namespace

Value max_pool(Value x, const kernels::Window& window) { return add_pool(x, window, true); }
Value average_pool(Value x, const kernels::Window& window) { return add_pool(x, window, false); }

void gradient_rule(const prim::Pool& pool, Backward& b) {
  const Value x = b.input(0);
  Node node{.primitive = make_primitive(prim::PoolGradient{pool}), .inputs = {b.gradient.id}, .shape = x.shape()};
  if (pool.takes_maximum) node.inputs.push_back(x.id);
  b.give(0, x.graph->add(std::move(node)));
}

}  // namespace circlet
