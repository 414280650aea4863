// Putting what training changed back into a model, in the types that the file has.
#pragma once

#include <functional>

#include "compile/lower.h"

namespace circlet {

// The model that `forward` was lowered from, with the current values of its parameters and its free ranges.
// `values_of` gives a variable's. Throws Diverged at a value that is not finite.
Model written_back(const Model& model, const ForwardNodes& forward,
                   const std::function<std::span<const float>(NodeId)>& values_of);

}  // namespace circlet
