// The adapters that a training starts from: those of a file, and new ones.
#pragma once

#include "base/diagnostic.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// The model as it is, unless the settings ask for adapters.
Model adapted_model(Model model, const TrainSettings& settings, const Warn& warn);

// What tells a model's attached adapters from others; empty if it has none.
std::string adapters_fact(const Model& model);

}  // namespace circlet
