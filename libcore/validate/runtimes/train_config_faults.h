// What onert-micro gets wrong under a training config.
#pragma once

#include "select/train_config.h"

namespace circlet {

// Warns once of each fault that onert-micro would meet in training the model under this config, which is not empty.
void warn_of_onert_micro_faults(const Model& model, const TrainConfig& config, const Warn& warn);

}  // namespace circlet
