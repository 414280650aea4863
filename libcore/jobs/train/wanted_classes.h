// The classes that the data and the settings ask of a new head, be it a classifier's, a segmenter's or a detector's.
#pragma once

#include "data/find_classes.h"
#include "settings/settings.h"

namespace circlet {

// Without a detector's background. `loss` is the one that the user has chosen for the first output.
Classes wanted_classes(const TrainSettings& settings, std::optional<kernels::Loss> loss);

// Throws past limits::classes.
void require_few_classes(Index count);
// For classes that compete. A single one passes if the user has asked for it.
void require_two_classes(Index count, const TrainSettings& settings);

}  // namespace circlet
