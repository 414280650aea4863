// Orders a graph's nodes into a program.
#pragma once

#include <vector>

#include "graph/backend.h"

namespace circlet {

// A program's nodes by when they run.
struct Sections {
  std::vector<NodeId> once;
  std::vector<NodeId> step;
  std::vector<NodeId> forward, backward;  // for each micro-batch
  std::vector<NodeId> finish;
};

// A graph with its nodes in the order in which they run. A position in `order` is a step of the memory plan.
// From here on the order is what counts: a node that a later pass adds may be read by one with a lower id.
struct Program {
  Graph graph;
  std::vector<NodeId> order;
  int step_begin = 0;
  int pass_begin = 0;
  int backward_begin = 0;
  int finish_begin = 0;
  // With a cache of frozen layers, the pass starts with this many nodes of theirs, and then those that use the cache.
  int front_nodes = 0;
  int cache_nodes = 0;

  int size() const { return static_cast<int>(order.size()); }
  const Node& at(int position) const { return graph[order[position]]; }
  bool in_pass(int position) const { return position >= pass_begin && position < finish_begin; }

  Sections sections() const;
  void reorder(const Sections& sections);
};

// Fuses the graph as the target asks, packs weights, drops the nodes that no effect depends on, and orders the rest.
Program make_program(Graph graph, const PlanTarget& target);

// The node behind any reshapes, whose storage this one shares.
NodeId storage_of(const Graph& graph, NodeId id);

}  // namespace circlet
