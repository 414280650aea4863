// Completes a forward pass with its gradients and updates.
#pragma once

#include <optional>
#include <vector>

#include "compile/losses.h"
#include "kernels/optimizer.h"

namespace circlet {

// Adds the backward pass to a forward pass with its objective, and returns each forward node's gradient, or no_node.
// A parameter that no gradient reaches is dropped from the list with a warning; it is an error if none is left.
std::vector<NodeId> add_backward(const Model& model, Forward& forward, const Objective& objective, const Warn& warn);

void add_updates(Forward& forward, std::span<const NodeId> gradients, const kernels::UpdateRule& rule,
                 std::optional<double> norm_limit);

// In place of add_updates(), with descend().
void add_descents(Forward& forward, std::span<const NodeId> gradients);

}  // namespace circlet
