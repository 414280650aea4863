// A run's settings, spelled as flags again.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "settings/settings.h"

namespace circlet::app {

// The flags that give these settings, with their defaults spelled out and without those that have no effect.
// A switch has an empty value.
std::vector<std::pair<std::string, std::string>> effective_settings(const TrainSettings& settings);

// Those that `after` has and `before` lacks, as " --lr 0.01 --epochs 20".
std::string changed_flags(const TrainSettings& before, const TrainSettings& after);

}  // namespace circlet::app
