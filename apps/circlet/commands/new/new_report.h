// What `new` prints: the model that it made, and the command that trains it.
#pragma once

#include <string>

#include "cli/request.h"
#include "jobs/new_model/new_model.h"

namespace circlet::app {

std::string new_model_text(const NewModel& made, const Request& request);
std::string new_model_json(const NewModel& made, const Request& request);

}  // namespace circlet::app
