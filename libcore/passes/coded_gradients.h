// Lets the backward pass read bytes where they lie.
#pragma once

#include "graph/graph.h"

namespace circlet {

// A clamp's gradient and a filter's read the codes of an integer node, and a convolution's input gradient reads those
// of its weights. Call it right after use_integers(), for a PlanTarget that trains on codes.
void read_codes_backward(Graph& graph);

}  // namespace circlet
