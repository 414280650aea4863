// The end of a step: the workers' sums are added up, clipped and applied.
#pragma once

#include <span>

#include "graph/graph.h"
#include "kernels/optimizer.h"

namespace circlet {

// The sum over all workers of a node that sums over samples. Any other value is returned as it is.
Value total(Value partial);

// Scales the gradients of later updates so that their joint norm is at most `limit`.
void clip_norm(std::span<const Value> gradients, double limit);

// Adds the optimizer's state for a variable, and the node that changes both.
void update(Value parameter, Value gradient, const kernels::UpdateRule& rule);

}  // namespace circlet
