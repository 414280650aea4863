// Where threads have to wait for one another.
#pragma once

#include <vector>

#include "memory/planner.h"

namespace circlet {

// For each position of the program, whether threads that share its nodes must meet before it: when it touches memory
// that a node since their last meeting wrote, or writes memory that one read.
std::vector<bool> place_barriers(const Program& program, const Layout& layout);

}  // namespace circlet
