// circle+: training settings that a model holds in its CIRCLE_TRAINING metadata.
#pragma once

#include <functional>
#include <string_view>

#include "format/metadata.h"
#include "jobs/settings.h"

namespace circlet {

// Whether the user gave a flag, such as "--lr".
using IsGiven = std::function<bool(std::string_view flag)>;

// Stored settings replace those whose flags were not given. Damaged metadata draws a warning, and a stored value that
// is needed but makes no sense is an error. The first is for a job that only computes the loss.
RunSettings with_stored_loss(const Model& model, RunSettings settings, const Warn& warn);
TrainSettings with_stored_settings(const Model& model, TrainSettings settings, const IsGiven& is_given,
                                   const Warn& warn);

// Replaces any stored settings, and returns the new ones. Throws at what circle+ cannot hold.
StoredTraining store_settings(Model& model, const TrainSettings& settings, const Warn& warn);

}  // namespace circlet
