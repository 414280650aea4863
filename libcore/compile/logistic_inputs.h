// Finds the logits of scores that lie among other numbers, as YOLO's do.
#pragma once

#include "graph/graph.h"

namespace circlet {

// The same value, but each element that was only moved or rounded since a logistic is that logistic's input instead.
// What is joined to such elements loses its last rounding too, so that the scale that they share stays as it is.
Value ahead_of_logistics(Value output);

}  // namespace circlet
