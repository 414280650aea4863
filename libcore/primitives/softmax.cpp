#include "primitives/softmax.h"

#include "kernels/softmax.h"

namespace circlet {

Softmax::Softmax(const Shape& shape, float logit_scale)
    : Primitive({.name = "softmax", .differentiable = {0}, .overwrites = {0, 1}}),
      beta(logit_scale),
      rows_(element_count(std::span(shape).first(shape.size() - 1))),
      width_(shape.back()) {}

void Softmax::run(const Call& call) const {
  const kernels::Range rows = call.part.of(call.samples * rows_);
  const Index first = rows.begin * width_;
  if (call.inputs.size() == 1) {
    kernels::softmax(rows.size(), width_, beta, call.in(0) + first, call.out() + first);
  } else {
    kernels::softmax_gradient(rows.size(), width_, beta, call.in(0) + first, call.in(1) + first, call.out() + first);
  }
}

void Softmax::gradient(Backward& b) const {
  const Node& node = b.output.node();
  b.give(0, b.output.graph->add({node.primitive, {b.output.id, b.gradient.id}, node.shape}));
}

Value softmax(Value x, float beta) {
  return x.graph->add({std::make_shared<Softmax>(x.shape(), beta), {x.id}, x.shape()});
}

}  // namespace circlet
