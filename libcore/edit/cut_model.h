// Cuts a model at chosen tensors.
#pragma once

#include "base/diagnostic.h"
#include "select/entry.h"

namespace circlet {

// The model with the entry's outputs as its own, and without the operators, tensors and weights that they do not need.
// What is left keeps its order.
Model cut_model(Model model, Entry entry, const Warn& warn);

}  // namespace circlet
