// The C form of what works along axes: reductions, running sums, ranking, softmax and Fourier transforms.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "backends/c/emitters.h"
#include "backends/c/formulas.h"
#include "backends/c/loops.h"
#include "backends/c/spelling.h"
#include "primitives/binary.h"

namespace circlet::c {
namespace {

struct Combining {
  kernels::Binary function;
  const char* real_identity;
  const char* integer_identity;
};

Combining combining_of(kernels::Reduction reduction) {
  switch (reduction) {
    case kernels::Reduction::Sum: return {kernels::Binary::Add, "0", "0"};
    case kernels::Reduction::Product: return {kernels::Binary::Multiply, "1", "1"};
    case kernels::Reduction::Maximum: return {kernels::Binary::Maximum, "-INFINITY", "INT64_MIN"};
    default: return {kernels::Binary::Minimum, "INFINITY", "INT64_MAX"};
  }
}

// The cosine and the sine of each step of half a turn.
std::string half_turn_table(Site& site, Index length) {
  std::vector<float> pairs;
  for (Index step = 0; step < length / 2; ++step) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(step) / static_cast<double>(length);
    pairs.insert(pairs.end(), {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
  }
  return site.table("turns", TensorType::Float32, std::as_bytes(std::span(pairs)));
}

}  // namespace

// The reduced axes run innermost, so that the total stays in a register.
void emit(const prim::Reduce& reduce, Site& site) {
  if (site.node.count() == 0) return;
  const bool has_factor = site.node.inputs.size() == 2;
  const Shape &first = site.input(0).shape, &second = site.input(has_factor ? 1 : 0).shape;
  const Shape all = *broadcast_shapes(first, second);
  Shape kept(all.size() - std::min(all.size(), site.node.shape.size()), 1), reduced = all;
  kept.insert(kept.end(), site.node.shape.end() - (std::ssize(all) - std::ssize(kept)), site.node.shape.end());
  for (std::size_t axis = 0; axis < all.size(); ++axis) reduced[axis] = kept[axis] == 1 ? all[axis] : 1;
  const Shape to = dense_strides(kept);
  const Shape from = Strided::spread(first, all).strides, by = Strided::spread(second, all).strides;

  Loops loops(site);
  if (element_count(all) > 0) {
    loops.name_input("x", 0);
    if (has_factor) loops.name_input("factor", 1);
  }
  loops.name_output();
  const Combining combining = combining_of(reduce.reduction);
  const bool is_real = site.node.element == Element::Real;
  loops.for_each({{kept, to}, {kept, from}, {kept, by}}, [&] {
    site.line(fmt::format("{} total = {};", type_name(site.node.storage()),
                          is_real ? combining.real_identity : combining.integer_identity));
    loops.for_each({{reduced, Shape(all.size())}, {reduced, from}, {reduced, by}}, [&] {
      const std::string term = loops.at("x", 1);
      site.line(has_factor ? fmt::format("total += {} * {};", term, loops.at("factor", 2))
                           : fmt::format("total = {};", binary_formula(site, combining.function, "total", term)));
    });
    site.line(fmt::format("{} {} total;", loops.at("y", 0), site.accumulates() ? "+=" : "="));
  });
}

void emit(const prim::CumulativeSum& sum, Site& site) {
  if (site.node.count() == 0) return;
  const Strided whole = Strided::whole(site.node.shape);
  const Index length = whole.shape[sum.axis], stride = whole.strides[sum.axis];
  Loops loops(site);
  loops.name_input("x", 0);
  loops.name_output();
  loops.for_each({whole.sliced(sum.axis, sum.reverse ? length - 1 : 0, 1)}, [&] {
    site.line(fmt::format("{} total = 0;", type_name(site.node.storage())));
    loops.for_each({{{length}, {sum.reverse ? -stride : stride}}}, [&] {
      const std::string add =
          fmt::format("total = {};", binary_formula(site, kernels::Binary::Add, "total", loops.at("x", 0)));
      const std::string store = fmt::format("{} = total;", loops.at("y", 0));
      site.line(sum.exclusive ? store : add);
      site.line(sum.exclusive ? add : store);
    });
  });
}

Index scratch_for(const prim::Ranking& /*ranking*/, const Graph& /*graph*/, const Node& node, Index /*goal*/) {
  return node.shape.back();
}

void emit(const prim::Ranking& ranking, Site& site) {
  if (site.node.count() == 0) return;
  const bool is_real = site.input(0).element == Element::Real;
  site.call("rank_rows",
            {is_real ? site.in(0) : "NULL", is_real ? "NULL" : site.in(0),
             literal(rows_before_last_axis(site.node.shape)), literal(site.input(0).shape.back()),
             literal(site.node.shape.back()), ranking.largest_first ? "1" : "0", site.scratch(), site.out()});
}

Index scratch_for(const prim::Suppression& /*suppression*/, const Graph& graph, const Node& node, Index /*goal*/) {
  return std::max<Index>(graph[node.inputs[0]].shape[0], 1);
}

void emit(const prim::Suppression& suppression, Site& site) {
  if (site.node.count() == 0) return;
  site.call("suppress_boxes", {site.in(0), site.in(1), literal(site.node.shape[0]), literal(site.input(0).shape[0]),
                               literal(site.node.shape[1]), literal(suppression.least_score),
                               literal(suppression.most_overlap), site.scratch(), site.out()});
}

void emit(const prim::Softmax& softmax, Site& site) {
  if (site.node.count() == 0) return;
  site.call("softmax_rows", {site.in(0), literal(rows_before_last_axis(site.node.shape)),
                             literal(site.node.shape.back()), literal(softmax.beta), site.out()});
}

void emit(const prim::SoftmaxGradient& gradient, Site& site) {
  if (site.node.count() == 0) return;
  site.call("softmax_gradient", {site.in(0), site.in(1), literal(rows_before_last_axis(site.node.shape)),
                                 literal(site.node.shape.back()), literal(gradient.beta), site.out()});
}

void emit(const prim::Fourier& transform, Site& site) {
  if (site.node.count() == 0) return;
  const Index floats_a_row = transform.of_reals ? transform.length : 2 * transform.length;
  const Index rows = (transform.is_inverse ? site.node : site.input(0)).count() / floats_a_row;
  std::vector arguments{site.in(0), literal(rows), literal(transform.length), half_turn_table(site, transform.length),
                        site.out()};
  if (transform.of_reals) return site.call(transform.is_inverse ? "fourier_to_reals" : "fourier_of_reals", arguments);
  arguments.push_back(literal(transform.is_inverse ? 1.0F : -1.0F));
  site.call("fourier_of_pairs", arguments);
}

}  // namespace circlet::c
