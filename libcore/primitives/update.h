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

// Declares a metric that has the squared norm of each gradient of a step.
void measure_squared_norms(std::string_view name, std::span<const Value> gradients);

// A variable to which every training step adds x, or its square. x has no sample axis.
Value sum_over_steps(Value x, bool squares = false);

// Scales the gradients of later updates so that their joint norm is at most `limit`.
void clip_norm(std::span<const Value> gradients, double limit);

// Adds the optimizer's state for a variable, and the node that changes both.
void update(Value parameter, Value gradient, const kernels::UpdateRule& rule);

// As update(), where the gradient is the very change to make: plain SGD, with the loss weighted by minus the rate. Only
// for a plan with one worker.
void descend(Value parameter, Value change);

// How many values of state the rule keeps for each weight.
int count_moments(const kernels::UpdateRule& rule);

// The state that update() added for each variable: the first moment, then the second.
std::map<NodeId, std::vector<NodeId>> moments_by_parameter(const Graph& graph);

// Planned room for a copy of a variable, which no node reads or writes.
Value spare_copy(Value variable);

// Declares that the caller will read a value without the sample axis, such as a gradient, and returns the node to read.
// It is computed whether or not a node needs it, and stays in memory until the next step.
Value keep(Value x);

}  // namespace circlet
