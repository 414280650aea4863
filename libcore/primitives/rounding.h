// Fake quantization. A quantized tensor is a Real that lies on its grid, and gradients pass straight through.
#pragma once

#include "graph/graph.h"
#include "graph/grid.h"

namespace circlet {

struct Rounding {
  Grid grid;
  kernels::Clamp activation;  // applied first, in the same pass
  kernels::Clamp open;        // the results strictly between these pass their gradient on
};

Value rounded(Value x, const Rounding& rounding);

// Onto the grid that covers row `slot` of `spans`, a variable of [ranges, 2]. Training notes the values' extremes in
// that slot of Host::extremes.
Value rounded_in_span(Value x, const Rounding& rounding, Value spans, int slot);
// That grid, which is of the same kind as `initial`.
Grid grid_in_span(const Grid& initial, kernels::Extremes span);

// Trained weights on their grids. With `follows`, each channel's is the one that covers its values at the time.
Value rounded_weights(Value weights, ChannelGrids grids, bool follows);
// Those grids.
std::vector<Grid> grids_for_weights(std::span<const float> weights, const ChannelGrids& grids, bool follows);

// What a reshaped or rounded value was before.
Value behind_rounding(Value x);

}  // namespace circlet
