// The forward pass of a streaming model over a whole clip, through which gradients pass from call to call.
#pragma once

#include "compile/lower.h"

namespace circlet {

// As lower(), once for each call, with the state passed along and the weights made once. The entry has one input,
// which then takes all the calls' values in turn. Of several calls, the outputs are those of compile/clip_scores.h.
Forward lower_clip(const Model& model, const Entry& entry, Index calls, std::span<const TensorRef> trained,
                   const TrainedUnits& units);

}  // namespace circlet
