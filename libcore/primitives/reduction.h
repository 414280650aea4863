// Sums, means and extremes over axes.
#pragma once

#include "graph/graph.h"
#include "kernels/reduce.h"

namespace circlet {

// Reduces over each axis where `kept`, which broadcasts to x's shape, has a 1 or nothing. The result has that shape.
Value reduce(kernels::Reduction reduction, Value x, const Shape& kept);
inline Value sum(Value x, const Shape& kept) { return reduce(kernels::Reduction::Sum, x, kept); }
Value mean(Value x, const Shape& kept);
// What a reduction over the last axis keeps.
inline Shape one_per_row(Shape shape) {
  shape.back() = 1;
  return shape;
}

// The gradient of a broadcast: sums to the shape of `like`, and over the samples if `like` has no sample axis.
Value sum_to(Value x, Value like);
// sum_to(a * b, like), without storing the products.
Value sum_products_to(Value a, Value b, Value like);

}  // namespace circlet
