// What the operators that move data share: operands that describe a layout, and arithmetic on shapes.
#pragma once

#include "ops/checks.h"

namespace circlet {

// Input `position` holds this many indexes, as a vector.
void require_index_vector(const Op& op, int position, Index length);
// Input `position` is one element of the type of `like`.
void require_scalar_like(const Op& op, int position, const Operand& like);

// These check an input and then read it with Op::constant().
Index integer_operand(const Op& op, int position);
// A vector with a size, 0 or more, for each axis.
Shape shape_operand(const Op& op, int position);

struct Margins {
  Shape before, after;
};
// Paddings or crops, stored as [axes, 2].
Margins margins_operand(const Op& op, int position, int axes);

// Saturates, so that Op::set_shape() refuses what is too large.
inline Index product(Index a, Index b) { return element_count(Shape{a, b}); }

// The axes from `first` up to `end`, or to the last.
Shape axes_of(const Shape& shape, Index first, Index end);
inline Shape axes_of(const Shape& shape, Index first) { return axes_of(shape, first, std::ssize(shape)); }
Shape joined(Shape front, const Shape& back);
Shape with_axis(Shape shape, int axis, Index size);
Shape without_axis(Shape shape, int axis);

}  // namespace circlet
