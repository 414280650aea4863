// Saves bits in place of activations.
#pragma once

#include "passes/program.h"

namespace circlet {

// Where the backward pass reads an activation only for a clamp's gradient, as behind a frozen layer, saves a bit for
// each element in its place. Returns how many it replaced.
int mask_gates(Program& program);

}  // namespace circlet
