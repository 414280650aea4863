// How an operator on quantized tensors has to change before those become floats.
#pragma once

#include <string_view>

#include "model/model.h"

namespace circlet {

// Why it cannot take floats in their place; empty if it can.
std::string_view float_obstacle(const Model& model, const Operator& op);

// Clears what only quantized kernels read, and lowers the version to what floats need.
void adopt_float_form(Model& model, const Subgraph& subgraph, Operator& op);

}  // namespace circlet
