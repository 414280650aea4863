// Where TFLite Micro's own planner puts tensors and scratch. Its lifetimes and its ties are followed exactly, since a
// better plan than its own would foretell too small an arena.
#pragma once

#include <vector>

#include "model/model.h"
#include "validate/arena/kernel_needs.h"

namespace circlet::micro {

// By subgraph and operator.
using ModelNeeds = std::vector<std::vector<KernelNeeds>>;

struct GreedyPlan {
  Index bytes = 0;
  Index buffers = 0;
  std::vector<const Tensor*> variables;  // the variable tensors that no offline plan places, and so lie outside it
};

GreedyPlan plan_greedily(const Model& model, const ModelNeeds& needs);

}  // namespace circlet::micro
