// Cumulative sums.
#pragma once

#include "graph/graph.h"

namespace circlet {

struct Scan {
  int axis = 0;
  bool exclusive = false;  // an element is left out of its own sum
  bool reverse = false;
};

Value cumulative_sum(Value x, const Scan& scan);

}  // namespace circlet
