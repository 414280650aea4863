// Node::fused, for routines that only add onto their result. A microcontroller has no cache, so passes of their own
// over the result cost no more than they would inside each routine.
#pragma once

#include "backends/c/site.h"

namespace circlet::c {

// The result starts as its bias and its addend, or as zeros, unless it already holds a sum.
void start_sums(Site& site);

// The clamp, and then the gate.
void finish_sums(Site& site);

}  // namespace circlet::c
