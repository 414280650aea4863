// Saves a quantized model's activations as their codes.
#pragma once

#include "passes/program.h"

namespace circlet {

// Where the backward pass reads an activation that was rounded to at most 256 steps, and other layers run in
// between, keeps a byte for each element in its place. The floats come back exactly. Returns how many it replaced.
// Call it after recompute(), which does not know that codes can give an activation back.
int save_codes(Program& program);

}  // namespace circlet
