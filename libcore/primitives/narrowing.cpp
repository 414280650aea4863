#include "primitives/narrowing.h"

#include "primitives/gradient_rules.h"

namespace circlet {

Value narrowed(Value x, TensorType type) {
  if (bits_per_element(type) >= 8 * bytes_of(x.node().element)) return x;
  return x.graph->add({make_primitive(prim::Narrow{type, x.is_real()}), {x.id}, x.shape(), x.node().element});
}

Value detached(Value x) {
  return x.graph->add({make_primitive(prim::Narrow{TensorType::Float32, false}), {x.id}, x.shape(), x.node().element});
}

void gradient_rule(const prim::Narrow& /*narrow*/, Backward& b) { b.give(0, b.gradient); }

}  // namespace circlet
