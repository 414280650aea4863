#include "primitives/unary.h"

#include <cmath>

#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gradient_rules.h"

namespace circlet {
namespace {

using Function = kernels::Unary::Function;

Value unary_gradient(kernels::Unary function, Value gradient, Value saved) {
  return saved.graph->add({.primitive = make_primitive(prim::UnaryGradient{function}),
                           .inputs = {gradient.id, saved.id},
                           .shape = saved.shape()});
}

}  // namespace

Value unary(Function function, Value x, float a, float b) {
  return x.graph->add(
      {.primitive = make_primitive(prim::Unary{{function, a, b}}), .inputs = {x.id}, .shape = x.shape()});
}

Value square(Value x) { return x.is_real() ? unary(Function::Square, x) : x * x; }

Value affine(Value x, double scale, double offset) {
  if (scale == 1 && offset == 0) return x;
  if (x.is_real()) return unary(Function::Affine, x, static_cast<float>(scale), static_cast<float>(offset));
  const Value scaled = scale == 1 ? x : x * scalar(x, scale);
  return offset == 0 ? scaled : scaled + scalar(x, offset);
}

Value clamp(Value x, kernels::Clamp range) {
  if (!range.active()) return x;
  if (x.is_real()) return unary(Function::Clamp, x, range.low, range.high);
  if (std::isfinite(range.low)) x = maximum(x, scalar(x, range.low));
  return std::isfinite(range.high) ? minimum(x, scalar(x, range.high)) : x;
}

Value gated(Value gradient, Value y, kernels::Clamp open) {
  return open.active() ? unary_gradient({Function::Clamp, open.low, open.high}, gradient, y) : gradient;
}

Value convert(Value x, Element element) {
  if (x.node().element == element) return x;
  return x.graph->add(
      {.primitive = make_primitive(prim::Convert{}), .inputs = {x.id}, .shape = x.shape(), .element = element});
}

void gradient_rule(const prim::Unary& unary, Backward& b) {
  const kernels::Unary& function = unary.function;
  if (function.function == Function::Affine) return b.give(0, affine(b.gradient, function.a));
  const Value saved = saved_for_gradient(function) == kernels::Saved::Output ? b.output : b.input(0);
  b.give(0, unary_gradient(function, b.gradient, saved));
}

}  // namespace circlet
