// Bit masks that stand in for a clamped activation in the backward pass.
#pragma once

#include "graph/graph.h"

namespace circlet {

// One bit for each element of y: whether it lies strictly inside `open`.
Value pack_mask(Value y, kernels::Clamp open);

// The gradient where the mask's bit is set, and 0 elsewhere.
Value apply_mask(Value gradient, Value mask);

}  // namespace circlet
