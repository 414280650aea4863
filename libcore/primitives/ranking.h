// Sorting along an axis, for top-k and arg-max.
#pragma once

#include "graph/graph.h"

namespace circlet {

enum class Order { LargestFirst, SmallestFirst };

// The indexes of the first `count` elements along the last axis, which has at least as many. Of equal elements the
// earlier comes first, and NaN comes last.
Value ranking(Value x, Index count, Order order);

}  // namespace circlet
