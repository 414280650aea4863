// Matrix products.
#pragma once

#include "graph/graph.h"

namespace circlet {

// a[..., m, k] times b[..., k, n], with the leading axes broadcast. A transposed operand has its last two axes swapped.
Value matmul(Value a, Value b, bool transpose_a = false, bool transpose_b = false);

// Each row of x, whatever x's shape, times the transpose of weights[units, inputs] as files store them.
// The result has `shape`, whose last axis is the units.
Value dense(Value x, Value weights, const Shape& shape);

}  // namespace circlet
