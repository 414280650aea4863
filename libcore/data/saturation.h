#pragma once

#include "data/dataset.h"

namespace circlet {

// Warns where much of the first samples lies outside a quantized input's range, as pixels do without --rescale.
void warn_if_inputs_saturate(const Dataset& data, std::span<const Port> inputs, const Warn& warn);

}  // namespace circlet
