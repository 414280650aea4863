// Drops activations, and computes them again for the backward pass.
#pragma once

#include <span>
#include <vector>

#include "passes/program.h"

namespace circlet {

// The nodes of the forward pass whose storage the backward pass reads, and that could run a second time.
std::vector<NodeId> saved_activations(const Program& program);

// Lets these die in the forward pass, and computes them again, from what is still saved, when they are first needed.
void recompute(Program& program, std::span<const NodeId> dropped);

}  // namespace circlet
