#include "primitives/softmax.h"

#include "primitives/gradient_rules.h"

namespace circlet {

Value softmax(Value x, float beta) { return x.graph->add({make_primitive(prim::Softmax{beta}), {x.id}, x.shape()}); }

void gradient_rule(const prim::Softmax& softmax, Backward& b) {
  auto primitive = make_primitive(prim::SoftmaxGradient{softmax.beta});
  b.give(0, b.output.graph->add({std::move(primitive), {b.output.id, b.gradient.id}, b.output.shape()}));
}

}  // namespace circlet
