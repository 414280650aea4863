// How the constants are known with which a new model scales its data.
#pragma once

#include <string_view>
#include <vector>

#include "select/entry.h"

namespace circlet {

// Their names start with this.
inline constexpr std::string_view scaling_constant_prefix = "data_scaling/";

// One over the deviation of each value, where the entry's first output is that of a new model with several values.
// Otherwise empty.
std::vector<float> value_factors_of(const Model& model, const Entry& entry);

}  // namespace circlet
