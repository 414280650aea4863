// Reverse-mode differentiation, as nodes that are added to the graph.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace circlet {

// A node that a loss reads, and the loss's gradient with respect to it.
struct Seed {
  NodeId value = no_node;
  NodeId gradient = no_node;
};

// Appends the backward pass, and returns each earlier node's gradient, or no_node. Only what lies between the
// variables and the seeds gets one. The gradient of a node without the sample axis is summed over the batch.
std::vector<NodeId> differentiate(Graph& graph, std::span<const NodeId> variables, std::span<const Seed> seeds);

// For each node, a node without a gradient that lies between it and a seed, or no_node.
std::vector<NodeId> find_gradient_stops(const Graph& graph, std::span<const Seed> seeds);

}  // namespace circlet
