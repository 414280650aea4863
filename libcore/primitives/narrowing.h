// Copies that lose something: precision, range or the gradient.
#pragma once

#include "graph/graph.h"
#include "model/tensor_type.h"

namespace circlet {

// What is left of x once it is stored as `type`: floats round, and integers wrap. A gradient passes unchanged.
Value narrowed(Value x, TensorType type);

// A Real through which no gradient passes.
Value detached(Value x);

}  // namespace circlet
