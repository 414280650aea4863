// What `train --report` writes: the curves, the classes and their confusion, the worst samples, the settings and the
// memory plan.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "jobs/train/train.h"

namespace circlet::app {

struct TrainingSummary {
  std::string model_path, output_path;
  const TrainResult* result = nullptr;
  std::vector<std::pair<Index, double>> step_losses;  // by rising step; a resumed run lacks the first ones
  Index steps_per_epoch = 1;
  std::vector<std::pair<std::string, std::string>> settings;  // flag and value
};

// Its size does not grow with the number of steps or epochs.
std::string training_page(const TrainingSummary& summary);

}  // namespace circlet::app
