// The arena that TFLite Micro needs for a model, found by replaying what its allocator does in AllocateTensors().
// The model has passed check_structure(), and may be one that circlet cannot run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "model/model.h"

namespace circlet {

struct MicroArena {
  Index tensors = 0;      // activations and kernels' scratch, as the interpreter's own planner places them
  Index variables = 0;    // variable tensors and resource variables
  Index kernels = 0;      // operators' options, and what their kernels keep
  Index interpreter = 0;  // its allocator, and its records of tensors and operators
  Index startup = 0;      // by how much the peak while it allocates exceeds all those

  std::vector<std::string> uncounted;  // the types of operators whose kernels' needs are unknown

  Index bytes() const { return tensors + variables + kernels + interpreter + startup; }
};

// For the reference kernels, an arena that is aligned to 16 bytes, and pointers of 4 or 8 bytes.
MicroArena plan_micro_arena(const Model& model, int pointer_bytes);

// An error if the arena exceeds the budget, and a warning if it leaves kernels out.
std::vector<Diagnostic> check_micro_arena(const MicroArena& arena, std::optional<Index> budget);

}  // namespace circlet
