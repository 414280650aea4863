// Moving nodes into the backward pass, where their memory is needed for a moment and not for the whole step.
#pragma once

#include "passes/program.h"

namespace circlet {

// Transposes each filter for the backward pass just before its use, for every micro-batch.
void repack_late(Program& program);

// Updates each parameter as soon as its gradient exists and nothing reads it any more. Right only if one worker takes
// the whole batch in one pass. Does nothing if the gradients are clipped, which needs them all. A sum over
// samples that is only accumulated in a variable, as descend() has it, is then made right there.
void update_early(Program& program);

}  // namespace circlet
