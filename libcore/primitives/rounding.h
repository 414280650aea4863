// Fake quantization. A quantized tensor is a Real that one of its codes stands for, and gradients pass straight
// through.
#pragma once

#include "graph/graph.h"
#include "model/quant_params.h"

namespace circlet {

struct Rounding {
  QuantParams qparams;
  kernels::Clamp activation;  // applied first, in the same pass
  kernels::Clamp open;        // the results strictly between these pass their gradient on
  bool can_saturate = true;   // and not only mix values that are in the range
};

Value rounded(Value x, const Rounding& rounding);

// A range that training may move.
struct MovingRange {
  Value spans;  // a variable of [ranges, 2]
  int slot = 0;
  // Whether a saturated value passes on a gradient that leads back into the range. That is not the true one, but
  // without it an output that is stuck at the wrong end would stay there.
  bool passes_inward = false;
};

// With the qparams that cover the range's row of its spans. Saturation stops the gradient, and training notes what it
// meets in the range's rows of the metrics `range_extremes` and `range_pressure`.
Value rounded_in_span(Value x, const Rounding& rounding, const MovingRange& range);

// Each `length` elements in a row get the 8-bit qparams that cover them, so nothing saturates.
Value rounded_rows(Value x, Index length, bool is_symmetric);

// The lowest and the highest weight of each channel, as [channels, 2].
Value channel_extremes(Value weights, const ChannelQuantParams& channels);
// Numbers that round to these weights, spread out as they were before they were quantized. From the middles of their
// steps, Adam would change no code for a while, and then all of them at once. A hidden layer's keep to the middle
// half of their steps: one changed code makes all later layers round otherwise, which a small move does not repay.
Value spread_within_steps(Value weights, const ChannelQuantParams& channels, bool keeps_to_middle);
// Trained weights rounded to the file's scales, given the extremes that they have in the file. With `follows`, a
// channel whose weights have outgrown its range, or shrunk far within it, takes the one that covers them.
Value rounded_weights(Value weights, Value stored_extremes, ChannelQuantParams channels, bool follows);

// What a reshaped or rounded value was before.
Value behind_rounding(Value x);

}  // namespace circlet
