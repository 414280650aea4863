// Recognizes a model that carries state from one run to the next.
#pragma once

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

// circlet zeroes state tensors for each run. Warns if an operator takes a single time step from one, since such a
// model is meant to carry its state from run to run.
void warn_if_streaming(const Model& model, const Entry& entry, const Warn& warn);

}  // namespace circlet
