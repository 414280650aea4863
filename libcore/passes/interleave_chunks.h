// Where the logits come in chunks, has each go backward before the next is computed.
#pragma once

#include "passes/program.h"

namespace circlet {

// The forward section then ends with the nodes of one LabelLoss after another: those that lead only to it, and those
// of the backward pass that follow only from it. The latter keep their `backward`, and do not run in inference.
void interleave_chunks(const Graph& graph, Sections& sections);

}  // namespace circlet
