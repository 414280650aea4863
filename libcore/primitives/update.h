// The end of a step: the workers' sums are added up, clipped and applied.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "kernels/optimizer.h"

namespace circlet {

// The sum over all workers of a node that sums over samples. Any other value is returned as it is.
Value total(Value partial);

// Scales the gradients of later updates so that their joint norm is at most `limit`.
void clip_norm(std::span<const Value> gradients, double limit);

// Adds the optimizer's state for a variable, and the node that changes both.
void update(Value parameter, Value gradient, const kernels::UpdateRule& rule);

// How many values of state the rule keeps for each weight.
int count_moments(const kernels::UpdateRule& rule);

// The state that update() added for each variable: the first moment, then the second.
std::map<NodeId, std::vector<NodeId>> moments_by_parameter(const Graph& graph);

// Planned room for a copy of a variable, which no node reads or writes.
Value spare_copy(Value variable);

// Keeps a variable in the program, whether or not a node reads it.
void keep(Value variable);

}  // namespace circlet
