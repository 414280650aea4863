#pragma once

#include "settings/settings.h"

namespace circlet {

// The learning rate of a step. Steps count from 1, and run on across epochs.
double learning_rate_at(const TrainSettings& settings, Index step, Index steps_per_epoch);

}  // namespace circlet
