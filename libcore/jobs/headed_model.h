#pragma once

#include "jobs/settings.h"

namespace circlet {

// The model that a run starts from: with a new head and its class names if the settings ask for one.
Model headed_model(const Model& model, const TrainSettings& settings, const Warn& warn);

}  // namespace circlet
