// Looks behind a concatenation.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace circlet {

// What concatenate() joined along this axis to give x; empty if x came about in another way.
std::vector<Value> concatenated_parts(Value x, int axis);

}  // namespace circlet
