// Narrows the ranges of activations, where finer steps gain more at the outputs than saturation loses.
#pragma once

#include <functional>
#include <vector>

#include "model/model.h"
#include "quantize/convert/seen_values.h"

namespace circlet {

// Whether these ranges, by tensor, do better than all that it was given before, and than the extremes.
using RangesImprove = std::function<bool(const std::vector<kernels::Extremes>&)>;

// Proposes at most `trials` sets of ranges, and returns the last that improved, or else the extremes. It never narrows
// the subgraph's inputs, these outputs or its own, the top of a range of logits, or what shares a scale with those.
std::vector<kernels::Extremes> search_ranges(const Model& model, int subgraph, const std::vector<int>& outputs,
                                             const std::vector<SeenValues>& seen, int trials,
                                             const RangesImprove& improves);

}  // namespace circlet
