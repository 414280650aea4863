// Notices data that a quantized input cannot hold.
#pragma once

#include "data/dataset.h"

namespace circlet {

// Warns where much of the first samples lies outside a quantized input's range. Throws if it lies far outside, as
// pixels do, and nothing says how to preprocess it.
void check_input_saturation(const Dataset& data, std::span<const Port> inputs, const Warn& warn);

}  // namespace circlet
