// What a model remembers, for the part of it that a cut leaves.
#pragma once

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

// Keeps what describes the entry's inputs and outputs. Call it while the graph is still whole.
void cut_metadata(Model& model, const Entry& entry, const Warn& warn);

}  // namespace circlet
