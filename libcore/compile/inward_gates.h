// Keeps a quantized output whose range is fixed from sticking at the wrong end of it.
#pragma once

#include "graph/graph.h"
#include "quantize/simulate/free_scales.h"

namespace circlet {

// For lower_with_fixed_scales(), once the backward pass is built. `scales` are those that lower() would have freed.
// As there, a saturated output passes on a gradient that leads back into its range. Its gate becomes a RangeGate
// without a third input.
void pass_gradients_inward(Graph& graph, const FreeScales& scales);

}  // namespace circlet
