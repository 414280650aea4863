// Adds adapters into a model's weights, so that any runtime applies them.
#pragma once

#include "base/diagnostic.h"
#include "edit/adapters/adapters.h"
#include "model/model.h"

namespace circlet {

// In every signature, with the same types and blocks. The model has none attached. Throws if one does not fit.
void merge_adapters(Model& model, const Adapters& adapters, const Warn& warn);

// For a checkpoint, which thus neither repeats the weights nor waits for a merge: moves any attached adapters into the
// metadata, so that the model can be written. The second merges what the first has stowed.
Model with_stowed_adapters(Model model, std::uint64_t seed);
void merge_stowed_adapters(Model& model, const std::string& path, const Warn& warn);

}  // namespace circlet
