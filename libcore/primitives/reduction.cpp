#include "primitives/reduction.h"

#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gradient_rules.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using kernels::Reduction;

// Exact where some factors are zero, which dividing the product would not be.
Value product_of_others(Value x, const Shape& kept) {
  const Value zero = scalar(x, 0);
  const Value is_zero = equal(x, zero);
  const Value nonzero = x + is_zero;
  const Value other_zeros = sum(is_zero, kept) - is_zero;
  return select(other_zeros, zero, reduce(Reduction::Product, nonzero, kept) / nonzero);
}

Value add_reduce(Reduction reduction, Value x, const Shape& kept, bool over_samples) {
  if (!over_samples && element_count(kept) == x.count()) return reshape(x, kept);
  return x.graph->add({.primitive = make_primitive(prim::Reduce{reduction}),
                       .inputs = {x.id},
                       .shape = kept,
                       .element = x.node().element,
                       .sums_samples = over_samples});
}

}  // namespace

Value reduce(Reduction reduction, Value x, const Shape& kept) { return add_reduce(reduction, x, kept, false); }

Value mean(Value x, const Shape& kept) {
  const auto terms = static_cast<double>(x.count()) / static_cast<double>(std::max<Index>(element_count(kept), 1));
  return x.is_real() ? affine(sum(x, kept), 1 / terms) : sum(x, kept) / scalar(x, terms);
}

Value sum_to(Value x, Value like) {
  return add_reduce(Reduction::Sum, x, like.shape(), x.per_sample() && !like.per_sample());
}

Value sum_products_to(Value a, Value b, Value like) {
  const Shape shape = *broadcast_shapes(a.shape(), b.shape());
  const bool over_samples = (a.per_sample() || b.per_sample()) && !like.per_sample();
  if (!over_samples && element_count(shape) == like.count()) return reshape(a * b, like.shape());
  return a.graph->add({.primitive = make_primitive(prim::Reduce{Reduction::Sum}),
                       .inputs = {a.id, b.id},
                       .shape = like.shape(),
                       .sums_samples = over_samples});
}

void gradient_rule(const prim::Reduce& reduce, Backward& b) {
  const Value x = b.input(0);
  if (reduce.reduction == Reduction::Sum) return b.give(0, broadcast_to(b.gradient, x.shape()));
  if (reduce.reduction == Reduction::Product) return b.give(0, b.gradient * product_of_others(x, b.output.shape()));
  const Value chosen = equal(x, b.output);  // ties share the gradient, as in TensorFlow
  b.give(0, chosen * (b.gradient / sum(chosen, b.output.shape())));
}

}  // namespace circlet
