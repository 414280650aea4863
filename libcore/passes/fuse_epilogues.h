// Fuses elementwise nodes into the product or convolution before them.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Moves a bias, a residual sum, a clamp and a clamp's gradient into the kernel that produces their operand, which
// saves a pass over memory for each. Run it after differentiating: a fused node has no gradient rule.
void fuse_epilogues(Graph& graph);

}  // namespace circlet
