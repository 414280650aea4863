// Keeps only one form of each weight and each saved activation.
#pragma once

#include "passes/program.h"

namespace circlet {

// Trained weights are rounded, packed, unpacked and transposed just ahead of their first use, in the forward pass and
// again in the backward pass. Saved codes are unpacked again likewise. It is for a step that is one run of the model.
void convert_late(Program& program);

}  // namespace circlet
