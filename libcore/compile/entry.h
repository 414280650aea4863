#pragma once

#include <span>
#include <vector>

#include "graph/port.h"

namespace circlet {

// The part of a model that a job runs.
struct Entry {
  int subgraph = 0;
  std::vector<Port> inputs;
  std::vector<Port> outputs;  // with their declared shapes
};

Entry main_entry(const Model& model);

// For each operator of a subgraph, whether one of these tensors depends on it.
std::vector<bool> needed_operators(const Subgraph& subgraph, std::span<const int> outputs);
std::vector<int> tensors_of(std::span<const Port> ports);

}  // namespace circlet
