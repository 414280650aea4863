// Views of a dense tensor.
#pragma once

#include "base/shape.h"

namespace circlet {

// Elements of a dense tensor, picked by an offset and strides: a slice, a transpose, a reversal or a broadcast.
struct Strided {
  Shape shape;
  Shape strides;
  Index offset = 0;

  static Strided whole(const Shape& shape) { return {shape, dense_strides(shape), 0}; }
  // A whole operand, as it broadcasts to `to`.
  static Strided spread(const Shape& from, const Shape& to) { return whole(from).broadcast(to); }

  // `count` elements along an axis, from `first` on, `step` apart. The step may be negative.
  Strided sliced(int axis, Index first, Index count, Index step = 1) const;
  // Axis i of the result is axis order[i].
  Strided permuted(const Shape& order) const;
  // By NumPy's rule.
  Strided broadcast(const Shape& to) const;

  // The elements follow one another in memory.
  bool is_contiguous() const;
  // Some element is picked more than once.
  bool repeats() const;
};

}  // namespace circlet
