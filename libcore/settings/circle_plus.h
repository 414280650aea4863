// circle+: training settings that a model holds in its CIRCLE_TRAINING metadata.
#pragma once

#include "settings/settings.h"

namespace circlet {

// Stored settings replace those that were not given. Damaged metadata draws a warning, and a stored value that
// is needed but makes no sense is an error. The first is for a job that only computes the loss.
RunSettings with_stored_loss(const Model& model, RunSettings settings, const Warn& warn);
TrainSettings with_stored_settings(const Model& model, TrainSettings settings, const Warn& warn);

// The model with these settings stored, over any that it has. Throws at what circle+ cannot hold.
Model store_settings(Model model, const TrainSettings& asked, const Warn& warn);

}  // namespace circlet
