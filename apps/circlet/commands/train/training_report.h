// What `train` prints at its end.
#pragma once

#include <string>
#include <vector>

#include "commands/auto_selection.h"
#include "jobs/train/train.h"

namespace circlet::app {

// `path` is the written model's, and `settings` are those that the run settled on.
std::string training_json(const TrainResult& result, const std::string& path, const ChosenSettings& chosen,
                          const TrainSettings& settings, const std::vector<FrozenConstant>& frozen);
std::string training_text(const TrainResult& result, const std::string& path, const ChosenSettings& chosen);

}  // namespace circlet::app
