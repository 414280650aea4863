// A memory plan as users see it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/tensor_class.h"

namespace circlet {

// Tensors that share storage in place are one buffer. `first` and `last` are steps, both included.
struct PlannedBuffer {
  std::string name;
  TensorClass kind = TensorClass::Activation;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;
  std::int64_t first = 0;
  std::int64_t last = 0;
};

struct Arena {
  std::string name;
  int copies = 1;
  std::int64_t bytes = 0;
  std::int64_t lower_bound_bytes = 0;
  std::vector<PlannedBuffer> buffers;
};

// All the tensor memory of a run.
struct Plan {
  int threads = 1;
  int micro_batch = 1;
  bool threads_share_operators = false;  // otherwise each thread takes its own samples through the model
  std::vector<Arena> arenas;
  std::vector<std::string> steps;  // what happens at each
  std::int64_t mapped_bytes = 0;   // of weights that steps read in the model's file, and so in no arena

  // Under a budget: what the planner gave up to meet it, a phrase each, and the estimated time of a step as a
  // multiple of the fastest plan's.
  std::optional<std::int64_t> budget_bytes;
  std::vector<std::string> savings;
  double estimated_slowdown = 1;

  std::int64_t total_bytes() const {
    std::int64_t total = 0;
    for (const Arena& arena : arenas) total += arena.copies * arena.bytes;
    return total;
  }
};

}  // namespace circlet
