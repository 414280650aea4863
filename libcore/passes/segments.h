// Cuts a long forward pass where little crosses, such as between a transformer's blocks, so that each stretch can be
// computed again from the cut before it.
#pragma once

#include <vector>

#include "passes/program.h"

namespace circlet {

// The saved activations that cross no cut, for each of about this many segments, which save about as much each.
std::vector<std::vector<NodeId>> activations_by_segment(const Program& program, Index segments);

}  // namespace circlet
