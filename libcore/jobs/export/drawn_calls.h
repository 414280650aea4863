// A model's outputs on some of the calls of recordings, for comparing it with another.
#pragma once

#include <vector>

#include "jobs/session/prepare.h"

namespace circlet {

// By output: [call, element]. It takes clips in an order that is the same each time, each from its start, until it has
// `most_calls`.
std::vector<std::vector<float>> outputs_on_drawn_calls(Workload workload, const RunSettings& settings,
                                                       Index most_calls);

}  // namespace circlet
