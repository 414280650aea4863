// When each part of the gradient can leave for the other processes.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "memory/planner.h"

namespace circlet {

// Sums over samples that travel as one message.
struct GradientBucket {
  std::vector<std::span<float>> pieces;
  int complete_at = 0;  // the position in the program from which no node touches them, nor those of earlier buckets
};

// Cuts the sums that the end of a step reads into buckets, about in the order of the backward pass. What a bucket
// holds does not depend on the plan, which may differ between processes. `storage` gives a node's floats.
std::vector<GradientBucket> bucket_gradients(const Program& program, const Layout& layout,
                                             const std::function<std::span<float>(NodeId)>& storage);

}  // namespace circlet
