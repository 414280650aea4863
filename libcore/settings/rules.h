// What holds between settings: which exclude or need each other, and which defaults follow from others.
#pragma once

#include "settings/table.h"

namespace circlet {

// Once all that the user gave is set. Throws a usage error. A job that reads only some groups completes just those.
void complete_settings(TrainSettings& settings, const Warn& warn);
void complete_settings(SettingGroup group, TrainSettings& settings, const Warn& warn);

constexpr double adamw_decay = 0.01;  // PyTorch's

// For SettingCondition::otherwise.
void refuse_momentum(const Setting& momentum, const TrainSettings& settings, const Warn& warn);
void warn_of_no_effect(const Setting& setting, const TrainSettings& settings, const Warn& warn);

}  // namespace circlet
