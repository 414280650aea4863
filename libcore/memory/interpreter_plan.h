// The memory that an interpreter such as TFLite Micro needs for a subgraph: the file's own tensors, with their declared
// types and shapes, in the file's operator order, unfused and never in place. Kernels' scratch is not included.
// The model has passed check_structure(), and may be one that circlet cannot run.
#pragma once

#include <vector>

#include "memory/plan.h"
#include "model/model.h"

namespace circlet {

inline constexpr Index interpreter_alignment = 16;

// One arena, with a buffer for each tensor that is used and is no constant. A step is an operator, and the operators of
// a subgraph follow the first one that calls it. Inputs live from their subgraph's start, outputs to its end, and
// variables throughout.
Plan plan_interpreter(const Model& model, int subgraph);

// Such a plan for subgraph 0, as TFLite Micro takes it.
struct OfflineOffsets {
  std::vector<Index> offsets;  // for the tensors of all subgraphs, end to end; -1 leaves one to the interpreter
  Index bytes = 0;
};
OfflineOffsets plan_offline(const Model& model);

// The lower bound for a subgraph's own tensors, which needs no placement.
Index interpreter_peak_bytes(const Model& model, int subgraph);

}  // namespace circlet
