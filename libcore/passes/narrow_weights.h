// Keeps frozen 8-bit weights as bytes where floats compute with them, so that flash holds a quarter as much.
#pragma once

#include "graph/graph.h"

namespace circlet {

// A convolution that has no integer form reads its filter's codes. Matrices that are joined, as an LSTM's gates are,
// become one matrix of codes, for read_packed(). Call it after use_integers(), for a PlanTarget that trains on codes.
void keep_weights_narrow(Graph& graph);

}  // namespace circlet
