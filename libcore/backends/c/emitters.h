// The C form of each primitive, and the floats of scratch that it needs. A node whose primitive has no emit() here
// cannot be exported, and one without a scratch_for() needs none.
#pragma once

#include "backends/c/site.h"
#include "graph/primitive.h"

namespace circlet::c {

// ---- Elements, movement and axes

// ---- Products and windows of floats

// ---- Integer layers and rounding

// ---- Losses and updates

}  // namespace circlet::c
