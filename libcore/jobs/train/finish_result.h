// What follows the last epoch.
#pragma once

#include "jobs/train/train.h"
#include "jobs/train/training.h"

namespace circlet {

// Merges the adapters, evaluates the model, and makes it ready to be written. `source` is the model as the user gave
// it.
void finish_result(TrainResult& result, const Model& source, const Training& training, const TrainSettings& settings,
                   const Warn& warn);

}  // namespace circlet
