// The back end that runs nodes on this machine's CPU, with libkernels.
#pragma once

#include <vector>

#include "backends/cpu/call.h"
#include "graph/backend.h"

namespace circlet::cpu {

const Backend& backend();
const PlanTarget& plan_target();

// Works out once what does not change from call to call. The kernel refers to the node's primitive, and threads may
// share it. Not for an alias, nor for an empty node without an effect.
Kernel bind_kernel(const Graph& graph, const Node& node);

// A call of the node without data. `inputs` is storage for its span.
Call describe_call(const Graph& graph, const Node& node, Index samples, Index scratch_goal,
                   std::vector<Storage>& inputs);

// Adds these elements of every worker's copy of a sum, given the first worker's, which `total` may be.
void add_up_workers(Host& host, const float* first, float* total, kernels::Range range);

}  // namespace circlet::cpu
