// How the constants are known with which a new model scales its data.
#pragma once

#include <string_view>

namespace circlet {

// Their names start with this.
inline constexpr std::string_view scaling_constant_prefix = "data_scaling/";

}  // namespace circlet
