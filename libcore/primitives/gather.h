// Picking rows by index, and its adjoint. An index out of range is an error that names the sample.
#pragma once

#include "graph/graph.h"

namespace circlet {

// How the operands are read, whatever their shapes: a table is [batch, outer, rows, inner], the indexes are
// [batch, picks], and what they pick is [batch, outer, picks, inner].
struct Indexing {
  Index batch = 1;
  Index outer = 1;
  Index rows = 1;
  Index picks = 1;
  Index inner = 1;
};

// The picked elements, with this shape.
Value gather(Value table, Value indexes, const Indexing& indexing, const Shape& shape);

// A table of this shape: zeros, plus each picked element at its index.
Value scatter_add(Value picked, Value indexes, const Indexing& indexing, const Shape& shape);

// Along one axis, which the indexes' shape replaces.
Value gather(Value table, Value indexes, int axis);

}  // namespace circlet
