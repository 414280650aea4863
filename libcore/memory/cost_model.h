// Estimates a plan's speed.
#pragma once

#include "graph/backend.h"
#include "memory/strategy.h"
#include "passes/program.h"

namespace circlet {

// The time of one step on a typical server core. It only ranks plans, and never looks at the machine, so that the same
// flags give the same plan everywhere.
double estimate_step_seconds(const Program& program, const Strategy& strategy, const PlanTarget& target);

// The same for one node on one sample, with everything in cache.
double estimate_node_seconds(const Node& node);

}  // namespace circlet
