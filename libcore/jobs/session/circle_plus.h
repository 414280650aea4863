// circle+: training settings that a model holds in its CIRCLE_TRAINING metadata.
#pragma once

#include <functional>
#include <string_view>

#include "settings/settings.h"

namespace circlet {

// Whether the user gave a setting, such as "lr".
using IsGiven = std::function<bool(std::string_view key)>;

// Settings from flags and defaults, which can still be told apart.
struct FlagSettings {
  TrainSettings values;
  IsGiven is_given;
};

// Stored settings replace those whose flags were not given. Damaged metadata draws a warning, and a stored value that
// is needed but makes no sense is an error. The first is for a job that only computes the loss.
RunSettings with_stored_loss(const Model& model, RunSettings settings, const Warn& warn);
TrainSettings with_stored_settings(const Model& model, const FlagSettings& flags, const Warn& warn);

// The model with these settings stored, over any that it has. Throws at what circle+ cannot hold.
Model store_settings(Model model, const FlagSettings& flags, const Warn& warn);

}  // namespace circlet
