#include "primitives/unary.h"

#include <cmath>

#include "primitives/binary.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

using Function = kernels::Unary::Function;

InputSet differentiable_inputs(Function function) { return function < Function::Floor ? InputSet{0} : InputSet{}; }

class Convert : public Primitive {
 public:
  Convert(Element to, Index count) : Primitive({.name = "convert"}), to_(to), count_(count) {}

  void run(const Call& call) const override {
    const kernels::Range range = call.part.of(call.samples * count_);
    const auto* from = call.inputs[0].data;
    if (to_ == Element::Real) {
      decode(TensorType::Int64, from + range.begin * 8, std::span(call.out() + range.begin, range.size()));
    } else {
      decode(TensorType::Float32, from + range.begin * 4, std::span(call.out<Index>() + range.begin, range.size()));
    }
  }

 private:
  Element to_;
  Index count_;
};

Value unary_gradient(kernels::Unary function, Value gradient, Value saved) {
  return saved.graph->add({.primitive = std::make_shared<UnaryGradient>(function, saved.count()),
                           .inputs = {gradient.id, saved.id},
                           .shape = saved.shape()});
}

}  // namespace

Unary::Unary(kernels::Unary unary, Index count)
    : Primitive({.name = "unary", .differentiable = differentiable_inputs(unary.function), .overwrites = {0}}),
      function(unary),
      count_(count) {}

void Unary::run(const Call& call) const {
  const auto [begin, end] = call.part.of(call.samples * count_, kernels::cache_line_floats);
  kernels::unary(function, end - begin, call.in(0) + begin, call.out() + begin);
}

void Unary::gradient(Backward& b) const {
  if (function.function == Function::Affine) return b.give(0, affine(b.gradient, function.a));
  const Value saved = saved_for_gradient(function) == kernels::Saved::Output ? b.output : b.input(0);
  b.give(0, unary_gradient(function, b.gradient, saved));
}

UnaryGradient::UnaryGradient(kernels::Unary unary, Index count)
    : Primitive({.name = "unary gradient", .overwrites = {0, 1}}), function(unary), count_(count) {}

void UnaryGradient::run(const Call& call) const {
  const auto [begin, end] = call.part.of(call.samples * count_, kernels::cache_line_floats);
  kernels::unary_gradient(function, end - begin, call.in(1) + begin, call.in(0) + begin, call.out() + begin);
}

Value unary(Function function, Value x, float a, float b) {
  return x.graph->add({.primitive = std::make_shared<Unary>(kernels::Unary{function, a, b}, x.count()),
                       .inputs = {x.id},
                       .shape = x.shape()});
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
  return x.graph->add({.primitive = std::make_shared<Convert>(element, x.count()),
                       .inputs = {x.id},
                       .shape = x.shape(),
                       .element = element});
}

}  // namespace circlet
