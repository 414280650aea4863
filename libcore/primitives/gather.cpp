#include "primitives/gather.h"

#include "kernels/reduce.h"
#include "primitives/nest.h"

namespace circlet {
namespace {

// Inputs: the table, or for a scatter the picked elements; and the indexes.
class Indexed : public Primitive {
 public:
  Indexed(const Indexing& indexing, bool scatters, Element element)
      : Primitive({.name = scatters ? "scatter" : "gather", .differentiable = {0}}),
        at_(indexing),
        scatters_(scatters),
        element_(element) {}

  void run(const Call& call) const override {
    with_type(element_, [&]<class T>(T) {
      for (Index sample = 0; sample < call.samples; ++sample) {
        check_indexes(call.in<Index>(1, sample), sample);
        scatters_ ? scatter<T>(call, sample) : gather<T>(call, sample);
      }
    });
  }

  void gradient(Backward& b) const override {
    const Value source = b.input(0);
    const bool sums = !scatters_ && b.gradient.per_sample() && !source.per_sample();
    b.give(0, add(b.gradient, b.input(1), at_, !scatters_, source.shape(), sums));
  }

  static Value add(Value source, Value indexes, const Indexing& at, bool scatters, const Shape& shape, bool sums) {
    const Element element = source.node().element;
    return source.graph->add({.primitive = std::make_shared<Indexed>(at, scatters, element),
                              .inputs = {source.id, indexes.id},
                              .shape = shape,
                              .element = element,
                              .sums_samples = sums});
  }

 private:
  void check_indexes(const Index* indexes, Index sample) const {
    const Index* end = indexes + at_.batch * at_.picks;
    const Index* bad = std::find_if(indexes, end, [&](Index index) { return index < 0 || index >= at_.rows; });
    if (bad == end) return;
    throw SampleFault{sample, fmt::format("the index is {}; expected one from 0 to {}", *bad, at_.rows - 1)};
  }

  // The table's row for each row of the picked elements.
  Index table_row(const Index* indexes, Index picked_row) const {
    const Index slab = picked_row / at_.picks;
    return slab * at_.rows + indexes[slab / at_.outer * at_.picks + picked_row % at_.picks];
  }

  template <class T>
  void gather(const Call& call, Index sample) const {
    const auto [begin, end] = call.part.of(at_.batch * at_.outer * at_.picks);
    for (Index row = begin; row < end; ++row) {
      const T* from = call.in<T>(0, sample) + table_row(call.in<Index>(1, sample), row) * at_.inner;
      std::copy_n(from, at_.inner, call.out<T>(sample) + row * at_.inner);
    }
  }

  // Each thread owns a run of the table's rows, so repeated indexes add up in a fixed order.
  template <class T>
  void scatter(const Call& call, Index sample) const {
    const auto [begin, end] = call.part.of(at_.batch * at_.outer * at_.rows);
    T* table = call.out<T>(sample);
    if (!call.accumulate && (sample == 0 || call.output.stride != 0)) {
      std::fill(table + begin * at_.inner, table + end * at_.inner, T{});
    }
    kernels::Loop along_row;
    along_row.append({at_.inner, {1, 1}});
    for (Index row = 0; row < at_.batch * at_.outer * at_.picks; ++row) {
      const Index target = table_row(call.in<Index>(1, sample), row);
      if (target < begin || target >= end) continue;
      const T* from = call.in<T>(0, sample) + row * at_.inner;
      if (at_.inner == 1 && std::is_floating_point_v<T>) {
        table[target] += *from;
      } else {
        kernels::reduce(kernels::Reduction::Sum, along_row, table + target * at_.inner, from);
      }
    }
  }

  Indexing at_;
  bool scatters_;
  Element element_;
};

}  // namespace

Value gather(Value table, Value indexes, const Indexing& indexing, const Shape& shape) {
  return Indexed::add(table, indexes, indexing, false, shape, false);
}

Value scatter_add(Value picked, Value indexes, const Indexing& indexing, const Shape& shape) {
  return Indexed::add(picked, indexes, indexing, true, shape, false);
}

Value gather(Value table, Value indexes, int axis) {
  const std::span<const Index> sizes = table.shape();
  Shape shape = table.shape();
  shape.insert(shape.erase(shape.begin() + axis), indexes.shape().begin(), indexes.shape().end());
  return gather(
      table, indexes,
      {1, element_count(sizes.first(axis)), sizes[axis], indexes.count(), element_count(sizes.subspan(axis + 1))},
      shape);
}

}  // namespace circlet
