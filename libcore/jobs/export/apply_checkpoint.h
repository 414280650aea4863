// Puts a checkpoint's weights into the model that it came from.
#pragma once

#include <string>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

// The model as the training that wrote the checkpoint had trained it: circlet, exported C, onert or onert-micro.
// `model` is the one that the training was given. Throws at damage and at another model's checkpoint.
Model apply_checkpoint(Model model, const std::string& path, const Warn& warn);

}  // namespace circlet
