#include "primitives/ranking.h"

#include <cmath>
#include <numeric>

#include "primitives/nest.h"

namespace circlet {
namespace {

class Ranking : public Primitive {
 public:
  Ranking(Value x, Index count, Order order)
      : Primitive({.name = "ranking"}),
        rows_(element_count(std::span(x.shape()).first(x.rank() - 1))),
        width_(x.shape().back()),
        count_(count),
        order_(order),
        element_(x.node().element) {}

  void run(const Call& call) const override {
    const kernels::Range rows = call.part.of(call.samples * rows_);
    with_type(element_, [&]<class T>(T) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        rank_row(call.in<T>(0) + row * width_, std::span(call.out<Index>() + row * count_, count_));
      }
    });
  }

 private:
  // The output is a heap of the best so far, with the worst of them on top.
  template <class T>
  void rank_row(const T* x, std::span<Index> best) const {
    const auto precedes = [&](Index a, Index b) {
      if (x[a] < x[b]) return order_ == Order::SmallestFirst;
      if (x[b] < x[a]) return order_ == Order::LargestFirst;
      return std::pair(std::isnan(x[a]), a) < std::pair(std::isnan(x[b]), b);
    };
    std::iota(best.begin(), best.end(), Index{0});
    std::ranges::make_heap(best, precedes);
    for (Index candidate = count_; candidate < width_; ++candidate) {
      if (!precedes(candidate, best.front())) continue;
      std::ranges::pop_heap(best, precedes);
      best.back() = candidate;
      std::ranges::push_heap(best, precedes);
    }
    std::ranges::sort_heap(best, precedes);
  }

  Index rows_, width_, count_;
  Order order_;
  Element element_;
};

}  // namespace

Value ranking(Value x, Index count, Order order) {
  Shape shape = x.shape();
  shape.back() = count;
  return x.graph->add({std::make_shared<Ranking>(x, count, order), {x.id}, shape, Element::Integer});
}

}  // namespace circlet
