#include "primitives/reduction.h"

#include <limits>

#include "kernels/copy.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using kernels::Reduction;

template <class T>
T identity_of(Reduction reduction) {
  using Limits = std::numeric_limits<T>;
  switch (reduction) {
    case Reduction::Sum: return 0;
    case Reduction::Product: return 1;
    case Reduction::Maximum: return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    default: return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
}

// Sets the output elements that `loop` reduces into, and no other thread's.
template <class T>
void start_from(T value, const kernels::Loop& loop, T* out) {
  kernels::Loop outputs;
  outputs.offset[0] = loop.offset[0];
  for (int axis = 0; axis < loop.rank; ++axis) {
    if (loop.axes[axis].stride[0] != 0) outputs.append({loop.axes[axis].extent, {loop.axes[axis].stride[0]}});
  }
  kernels::copy(outputs, out, &value);
}

Strided spread(const Shape& from, const Shape& to) { return Strided::whole(from).broadcast(to); }

// With a second input, it sums their products.
class Reduce : public Primitive {
 public:
  Reduce(Reduction reduction, Nest nest, Element element, Index kept)
      : Primitive({.name = "reduce", .differentiable = {0}}),
        reduction_(reduction),
        nest_(std::move(nest)),
        element_(element),
        kept_(kept) {}

  void run(const Call& call) const override {
    with_type(element_, [&]<class T>(T) {
      if (is_empty(nest_.for_samples(1, {}))) return reduce_nothing<T>(call);
      const kernels::Loop loop = nest_.for_call(call);
      if (is_empty(loop)) return;
      if (!call.accumulate) start_from(identity_of<T>(reduction_), loop, call.out<T>());
      if (call.inputs.size() == 2) return kernels::sum_products(loop, call.out(), call.in(0), call.in(1));
      kernels::reduce(reduction_, loop, call.out<T>(), call.in<T>(0));
    });
  }

  void gradient(Backward& b) const override {
    const Value x = b.input(0);
    if (reduction_ == Reduction::Sum) return b.give(0, broadcast_to(b.gradient, x.shape()));
    if (reduction_ == Reduction::Product) return b.give(0, b.gradient * product_of_others(x, b.output.shape()));
    const Value chosen = equal(x, b.output);  // ties share the gradient, as in TensorFlow
    b.give(0, chosen * (b.gradient / sum(chosen, b.output.shape())));
  }

 private:
  template <class T>
  void reduce_nothing(const Call& call) const {
    if (call.accumulate || call.part.index != 0) return;
    std::fill_n(call.out<T>(), call.output.stride != 0 ? call.samples * kept_ : kept_, identity_of<T>(reduction_));
  }

  // Exact where some factors are zero, which dividing the product would not be.
  static Value product_of_others(Value x, const Shape& kept) {
    const Value zero = scalar(x, 0);
    const Value is_zero = equal(x, zero);
    const Value nonzero = x + is_zero;
    const Value other_zeros = sum(is_zero, kept) - is_zero;
    return select(other_zeros, zero, reduce(Reduction::Product, nonzero, kept) / nonzero);
  }

  Reduction reduction_;
  Nest nest_;
  Element element_;
  Index kept_;
};

Value add_reduce(Reduction reduction, Value x, const Shape& kept, bool over_samples) {
  if (!over_samples && element_count(kept) == x.count()) return reshape(x, kept);
  const Element element = x.node().element;
  Nest nest{spread(kept, x.shape()), Strided::whole(x.shape())};
  return x.graph->add({.primitive = std::make_shared<Reduce>(reduction, std::move(nest), element, element_count(kept)),
                       .inputs = {x.id},
                       .shape = kept,
                       .element = element,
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
  Nest nest{spread(like.shape(), shape), spread(a.shape(), shape), spread(b.shape(), shape)};
  return a.graph->add(
      {.primitive = std::make_shared<Reduce>(Reduction::Sum, std::move(nest), Element::Real, like.count()),
       .inputs = {a.id, b.id},
       .shape = like.shape(),
       .sums_samples = over_samples});
}

}  // namespace circlet
