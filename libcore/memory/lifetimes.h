// Which nodes share a buffer, and from when to when each buffer lives.
#pragma once

#include <vector>

#include "base/tensor_class.h"
#include "graph/backend.h"
#include "memory/allocator/allocator.h"
#include "memory/strategy.h"
#include "passes/program.h"

namespace circlet {

inline constexpr int no_buffer = -1;

// A piece of memory and the nodes that use it, one after another in place.
struct Lifetime {
  Interval interval;  // over positions in the program
  TensorClass kind = TensorClass::Activation;
  bool per_worker = false;
  bool is_scratch = false;
  NodeId node = no_node;  // the one that it is named after; none for the state's header
  bool is_state = false;  // see PlanTarget::state_header_bytes
};

struct Lifetimes {
  std::vector<Lifetime> buffers;
  // By node. An empty tensor has no buffer, nor has a constant that is read from the model's own bytes.
  std::vector<int> value_buffer;
  std::vector<int> scratch_buffer;
  std::vector<Index> scratch_stride;  // bytes between the scratch of threads that share the node

  Index mapped_bytes = 0;  // of the model, that steps read where they lie
};

// The node's value never changes.
bool follows_from_constants(const Node& node);

Lifetimes find_lifetimes(const Program& program, const Strategy& strategy, const PlanTarget& target);

}  // namespace circlet
