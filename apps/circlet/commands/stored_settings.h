#pragma once

#include "cli/request.h"
#include "graph/model.h"

namespace circlet::app {

// The request's settings, with a circle+ model's own wherever no flag was given.
TrainSettings settings_for(const Model& model, const Request& request);

}  // namespace circlet::app
