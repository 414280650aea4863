// What folding and the planner need to know of whatever will run a graph.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace circlet {

class Backend {
 public:
  virtual ~Backend() = default;

  // Computes a node without the sample axis now, from its inputs' elements.
  virtual void compute(const Graph& graph, const Node& node, std::span<const std::byte* const> inputs,
                       std::byte* output) const = 0;

  // The floats that one thread needs to run the node on up to `samples` samples. Tiles shrink toward `goal` floats.
  virtual Index scratch(const Graph& graph, const Node& node, Index samples, Index goal) const = 0;

  // The node's value lies in a buffer of the caller's, where its readers find it.
  virtual bool reads_in_place(const Node& /*node*/) const { return false; }
};

// The machine that a plan is made for.
struct PlanTarget {
  const Backend& backend;
  Index alignment = 1;               // of every buffer, in bytes
  std::vector<Index> scratch_goals;  // to try, in floats; the first is the fastest
  // All that follows from frozen constants is computed ahead, and read where it is stored. Otherwise the constants that
  // a step reads are copied.
  bool has_read_only_constants = false;
  // If not 0, convolutions run in bands of rows where an image between them has more floats than this.
  Index banded_floats = 0;
  // It has kernels for the primitives that only stand for several others. Otherwise a graph keeps its plain nodes.
  bool fuses_nodes = false;
  // Quantized layers compute in integers also where they train, and their gradients read bytes. It has kernels for the
  // forms that the headers in graph/attributes give for "training on codes".
  bool trains_on_codes = false;
  // If set, a call takes one run through all phases. What lasts from call to call opens the arena, after a header of
  // this many bytes: the variables, and then the sums over a batch of several calls.
  std::optional<Index> state_header_bytes;
};

}  // namespace circlet
