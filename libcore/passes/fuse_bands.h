// Joins convolutions into chains that run in bands of rows.
#pragma once

#include "passes/program.h"

namespace circlet {

// Finds frozen convolutions whose results only the next one reads, and makes one node of those between which an image
// has more than `cache_floats`. Call it once the epilogues are fused.
void fuse_bands(Program& program, Index cache_floats);

}  // namespace circlet
