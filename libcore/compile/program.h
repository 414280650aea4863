#pragma once

#include <vector>

#include "graph/graph.h"

namespace circlet {

// A graph with its nodes in the order in which they run: once; at each step; for each micro-batch, forward and then
// backward; and to finish a step. A position in `order` is a step of the memory plan.
struct Program {
  Graph graph;
  std::vector<NodeId> order;
  int step_begin = 0;
  int pass_begin = 0;
  int backward_begin = 0;
  int finish_begin = 0;

  int size() const { return static_cast<int>(order.size()); }
  const Node& at(int position) const { return graph[order[position]]; }
};

// Fuses the graph, drops the nodes that no effect depends on, and orders the rest.
Program schedule(Graph graph);

}  // namespace circlet
