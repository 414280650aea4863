// The back end that writes nodes as C for a microcontroller.
#pragma once

#include <vector>

#include "backends/c/site.h"
#include "graph/backend.h"
#include "model/port.h"

namespace circlet::c {

// For a graph with these ports, complex ones as pairs.
class CBackend : public Backend {
 public:
  CBackend(std::vector<Port> inputs, std::vector<Port> outputs)
      : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  void compute(const Graph& graph, const Node& node, std::span<const std::byte* const> inputs,
               std::byte* output) const override;
  Index scratch(const Graph& graph, const Node& node, Index samples, Index goal) const override;
  bool reads_in_place(const Node& node) const override;

  // Refers to this back end. Its state has no header.
  PlanTarget plan_target() const;

  // False if the node's primitive has no C form.
  bool write(Site& site) const;

 private:
  std::vector<Port> inputs_, outputs_;
};

}  // namespace circlet::c
