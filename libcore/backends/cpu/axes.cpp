// Kernels that work along axes: reductions, running sums, ranking and softmax.
#include <cmath>
#include <limits>
#include <numeric>

#include "backends/cpu/kernels.h"
#include "kernels/copy.h"
#include "kernels/softmax.h"
#include "primitives/binary.h"

namespace circlet::cpu {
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

bool is_empty(const kernels::Loop& loop) {
  return std::any_of(loop.axes.begin(), loop.axes.begin() + loop.rank, [](auto& axis) { return axis.extent == 0; });
}

Nest reduction_nest(Site site) {
  const Shape& first = site.input(0).shape;
  if (site.node.inputs.size() == 1) return {Strided::spread(site.node.shape, first), Strided::whole(first)};
  const Shape all = *broadcast_shapes(first, site.input(1).shape);
  return {Strided::spread(site.node.shape, all), Strided::spread(first, all),
          Strided::spread(site.input(1).shape, all)};
}

// Of no elements, into `kept` for each sample.
template <class T>
void reduce_nothing(Reduction reduction, Index kept, const Call& call) {
  if (call.accumulate || call.part.index != 0) return;
  std::fill_n(call.out<T>(), call.output.stride != 0 ? call.samples * kept : kept, identity_of<T>(reduction));
}

// The input is [outer, length, inner].
template <class T>
Kernel running_sums(const prim::CumulativeSum& sum, std::span<const Index> shape) {
  const Index outer = element_count(shape.first(sum.axis));
  const Index length = shape[sum.axis];
  const Index inner = element_count(shape.subspan(sum.axis + 1));
  return [=](const Call& call) {
    const Index step = sum.reverse ? -inner : inner;
    const Index lag = sum.exclusive ? step : 0;
    const auto [begin, end] = call.part.of(call.samples * outer);
    for (Index slab = begin; slab < end; ++slab) {
      const Index first = (slab * length + (sum.reverse ? length - 1 : 0)) * inner;
      const T* x = call.in<T>(0) + first;
      T* y = call.out<T>() + first;
      for (Index i = 0; i < inner; ++i) y[i] = sum.exclusive ? T{} : x[i];
      for (Index row = step; row != length * step; row += step) {
        for (Index i = row; i < row + inner; ++i) y[i] = y[i - step] + x[i - lag];
      }
    }
  };
}

// The output is a heap of the best so far, with the worst of them on top.
template <class T>
void rank_row(bool largest_first, const T* x, Index width, std::span<Index> best) {
  const auto precedes = [&](Index a, Index b) {
    if (x[a] < x[b]) return !largest_first;
    if (x[b] < x[a]) return largest_first;
    return std::pair(std::isnan(x[a]), a) < std::pair(std::isnan(x[b]), b);
  };
  std::iota(best.begin(), best.end(), Index{0});
  std::ranges::make_heap(best, precedes);
  for (Index candidate = std::ssize(best); candidate < width; ++candidate) {
    if (!precedes(candidate, best.front())) continue;
    std::ranges::pop_heap(best, precedes);
    best.back() = candidate;
    std::ranges::push_heap(best, precedes);
  }
  std::ranges::sort_heap(best, precedes);
}

}  // namespace

Kernel kernel_for(const prim::Reduce& reduce, Site site) {
  const Nest nest = reduction_nest(site);
  const bool has_terms = !is_empty(nest.for_samples(1, {}));
  return with_type(site.node.element, [&]<class T>(T) {
    return [reduction = reduce.reduction, nest, has_terms, kept = site.node.count()](const Call& call) {
      if (!has_terms) return reduce_nothing<T>(reduction, kept, call);
      const kernels::Loop loop = loop_for(nest, call);
      if (is_empty(loop)) return;
      if (!call.accumulate) start_from(identity_of<T>(reduction), loop, call.out<T>());
      if (call.inputs.size() == 2) return kernels::sum_products(loop, call.out(), call.in(0), call.in(1));
      kernels::reduce(reduction, loop, call.out<T>(), call.in<T>(0));
    };
  });
}

Kernel kernel_for(const prim::CumulativeSum& sum, Site site) {
  // Unsigned, so that overflow wraps.
  return site.node.element == Element::Real ? running_sums<float>(sum, site.node.shape)
                                            : running_sums<std::uint64_t>(sum, site.node.shape);
}

Kernel kernel_for(const prim::Ranking& ranking, Site site) {
  const Index rows = rows_before_last_axis(site.node.shape);
  const Index width = site.input(0).shape.back();
  const Index count = site.node.shape.back();
  return with_type(site.input(0).element, [&]<class T>(T) {
    return [=](const Call& call) {
      const auto [begin, end] = call.part.of(call.samples * rows);
      for (Index row = begin; row < end; ++row) {
        rank_row(ranking.largest_first, call.in<T>(0) + row * width, width,
                 std::span(call.out<Index>() + row * count, count));
      }
    };
  });
}

Kernel kernel_for(const prim::Softmax& softmax, Site site) {
  return [softmax, rows = rows_before_last_axis(site.node.shape), width = site.node.shape.back()](const Call& call) {
    const kernels::Range share = call.part.of(call.samples * rows);
    const Index first = share.begin * width;
    kernels::softmax(share.size(), width, softmax.beta, call.in(0) + first, call.out() + first);
  };
}

Kernel kernel_for(const prim::SoftmaxGradient& gradient, Site site) {
  return [gradient, rows = rows_before_last_axis(site.node.shape), width = site.node.shape.back()](const Call& call) {
    const kernels::Range share = call.part.of(call.samples * rows);
    const Index first = share.begin * width;
    kernels::softmax_gradient(share.size(), width, gradient.beta, call.in(0) + first, call.in(1) + first,
                              call.out() + first);
  };
}

}  // namespace circlet::cpu
