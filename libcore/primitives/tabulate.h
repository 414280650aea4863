// Constant vectors given by a formula. They take no memory until they are needed, however long a file says they are.
#pragma once

#include <functional>

#include "graph/graph.h"

namespace circlet {

Value tabulate_integers(Graph& graph, Index count, std::function<Index(Index)> element);
Value tabulate_reals(Graph& graph, Index count, std::function<float(Index)> element);

// 0, 1, 2 and so on.
Value iota(Graph& graph, Index count);

// Reshapes a vector so that it broadcasts along one axis of a tensor of this rank.
Value along_axis(Value vector, int axis, int rank);

}  // namespace circlet
