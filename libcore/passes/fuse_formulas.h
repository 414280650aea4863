// Finds normalizations and activations that a file spells out, by what their nodes compute.
#pragma once

#include "graph/backend.h"

namespace circlet {

// If the target asks for it, the last node of a layer or RMS normalization becomes a Normalize, and that of a swish, a
// hard swish or GELU's tanh form becomes a Unary. It also calls fuse_attention(). Every node keeps its number and, up
// to rounding, its value.
// Run it once the graph has its effects, and before differentiating, so that the backward pass saves only their inputs.
// A graph without a backward pass needs no call, since make_program() makes it.
void fuse_formulas(Graph& graph, const PlanTarget& target);

}  // namespace circlet
