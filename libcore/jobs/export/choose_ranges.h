// Chooses the ranges of 8-bit activations by what they do to a model's outputs.
#pragma once

#include <vector>

#include "jobs/session/prepare.h"
#include "quantize/convert/conversion.h"
#include "quantize/convert/seen_values.h"
#include "quantize/convert/to_integers.h"

namespace circlet {

// By tensor, as is `seen`, which is what calibrate() found in the float model. Ranges are narrowed on a draw of the
// data, and kept if they also beat the extremes on all of it. A model with state keeps the extremes.
std::vector<kernels::Extremes> choose_ranges(const Prepared& reference, const std::vector<SeenValues>& seen,
                                             const ModelForRanges& model_for, const RunSettings& settings,
                                             const StageProgress& progress);

}  // namespace circlet
