#include "primitives/scan.h"

#include "primitives/gradient_rules.h"

namespace circlet {

Value cumulative_sum(Value x, const Scan& scan) {
  auto primitive = make_primitive(prim::CumulativeSum{scan.axis, scan.exclusive, scan.reverse});
  return x.graph->add({std::move(primitive), {x.id}, x.shape(), x.node().element});
}

void gradient_rule(const prim::CumulativeSum& sum, Backward& b) {
  b.give(0, cumulative_sum(b.gradient, {sum.axis, sum.exclusive, !sum.reverse}));
}

}  // namespace circlet
