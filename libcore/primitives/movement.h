// Nodes that move elements without arithmetic. A view picks elements out and an assembly puts them in; each is the
// other's gradient.
#pragma once

#include <span>
#include <vector>

#include "base/strided.h"
#include "graph/graph.h"

namespace circlet {

// Free: the result shares its input's storage.
Value reshape(Value x, const Shape& shape);
// What a reshaped value was before.
Value behind_reshapes(Value x);

// `window` picks from x's elements, and may have any shape.
Value view(Value x, const Strided& window);
Value transpose(Value x, const Shape& order);
Value slice(Value x, int axis, Index first, Index count);
Value broadcast_to(Value x, const Shape& shape);

// A value and the elements of a larger tensor where it goes; both have the same number of elements.
struct Piece {
  Value value;
  Strided where;
};

// The pieces do not overlap, and the rest is `fill`.
Value assemble(const Shape& shape, std::span<const Piece> pieces, float fill = 0);
// Pieces add up where they overlap, and the rest is zero.
Value sum_pieces(const Shape& shape, std::span<const Piece> pieces);

Value concatenate(std::span<const Value> parts, int axis);
// What concatenate() joined along this axis to give x; empty if x came about in another way.
std::vector<Value> concatenated_parts(Value x, int axis);
// The smallest value behind leading-axis concatenations that holds x's elements from `first` on, as many as `shape`
// has. Moves `first` to their place in it.
Value whole_parts_of(Value x, Index& first, const Shape& shape);
// Turns nested leading-axis concatenations into one, which copies each element once.
Value flatten_concatenations(Value x);

// Adds before[i] and after[i] elements along each axis i.
Value pad(Value x, const Shape& before, const Shape& after, float fill = 0);

}  // namespace circlet
