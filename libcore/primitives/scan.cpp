#include "primitives/scan.h"

#include "graph/primitive.h"

namespace circlet {
namespace {

// Reads its input as [outer, length, inner].
class CumulativeSum : public Primitive {
 public:
  CumulativeSum(const Scan& scan, std::span<const Index> shape, Element element)
      : Primitive({.name = "cumulative sum", .differentiable = {0}}),
        scan_(scan),
        outer_(element_count(shape.first(scan.axis))),
        length_(shape[scan.axis]),
        inner_(element_count(shape.subspan(scan.axis + 1))),
        element_(element) {}

  void run(const Call& call) const override {
    // Unsigned, so that overflow wraps.
    element_ == Element::Real ? run_as<float>(call) : run_as<std::uint64_t>(call);
  }

  void gradient(Backward& b) const override {
    b.give(0, cumulative_sum(b.gradient, {scan_.axis, scan_.exclusive, !scan_.reverse}));
  }

 private:
  template <class T>
  void run_as(const Call& call) const {
    const Index step = scan_.reverse ? -inner_ : inner_;
    const Index lag = scan_.exclusive ? step : 0;
    const auto [begin, end] = call.part.of(call.samples * outer_);
    for (Index slab = begin; slab < end; ++slab) {
      const Index first = (slab * length_ + (scan_.reverse ? length_ - 1 : 0)) * inner_;
      const T* x = call.in<T>(0) + first;
      T* y = call.out<T>() + first;
      for (Index i = 0; i < inner_; ++i) y[i] = scan_.exclusive ? T{} : x[i];
      for (Index row = step; row != length_ * step; row += step) {
        for (Index i = row; i < row + inner_; ++i) y[i] = y[i - step] + x[i - lag];
      }
    }
  }

  Scan scan_;
  Index outer_, length_, inner_;
  Element element_;
};

}  // namespace

Value cumulative_sum(Value x, const Scan& scan) {
  const Element element = x.node().element;
  return x.graph->add({std::make_shared<CumulativeSum>(scan, x.shape(), element), {x.id}, x.shape(), element});
}

}  // namespace circlet
