// Trained weights in the layout that their kernels read fastest.
#pragma once

#include <span>
#include <vector>

#include "compile/lower.h"

namespace circlet {

// Keeps each parameter that is only ever read transposed in that layout, so that it is repacked once, not every step.
void adopt_fast_layouts(Forward& forward);

// A variable's values in the order in which the file stores them.
std::vector<float> in_file_layout(const Parameter& parameter, std::span<const float> values);
void from_file_layout(const Parameter& parameter, std::span<const float> stored, std::span<float> values);

}  // namespace circlet
