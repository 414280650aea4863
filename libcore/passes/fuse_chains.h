// Joins neighbouring elementwise nodes.
#pragma once

#include "passes/program.h"

namespace circlet {

// Turns each run of elementwise nodes of which only the last is read from outside into one Chain, with the same results
// to the bit. Only nodes that run in a row are joined, so no input lives past another kernel that it did not before.
void fuse_chains(Program& program);

}  // namespace circlet
