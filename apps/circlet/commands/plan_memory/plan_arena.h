// `plan-memory --runtime`: the whole arena of a device's interpreter.
#pragma once

#include "cli/request.h"
#include "model/model.h"

namespace circlet::app {

// Throws if the arena is over the budget.
void print_arena_plan(const Request& request, const Model& model);

}  // namespace circlet::app
