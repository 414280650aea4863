// Joins the settings that a circle+ model stores with the flags.
#pragma once

#include "cli/request.h"
#include "settings/circle_plus.h"

namespace circlet::app {

// The request's settings, with a circle+ model's own wherever no flag was given. Logs those that it takes.
TrainSettings settings_for(const Model& model, const Request& request);

}  // namespace circlet::app
