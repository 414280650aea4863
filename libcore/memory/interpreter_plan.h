// The memory that an interpreter such as TFLite Micro needs for a subgraph: the file's own tensors, with their declared
// types and shapes, in the file's operator order, unfused and never in place. Kernels' scratch is not included.
// The model has passed check_structure(), and may be one that circlet cannot run.
#pragma once

#include <vector>

#include "graph/model.h"
#include "memory/plan.h"

namespace circlet {

inline constexpr Index interpreter_alignment = 16;

// One arena, with a buffer for each tensor that is used and is no constant, in the tensors' order. A step is an
// operator. Inputs live from the start, outputs to the end, and variables throughout.
Plan plan_interpreter(const Model& model, int subgraph);

// For each tensor, its offset in that plan, or -1 if it has no buffer.
std::vector<Index> tensor_offsets(const Model& model, int subgraph, const Plan& plan);

// That plan's lower bound, which needs no placement.
Index interpreter_peak_bytes(const Model& model, int subgraph);

}  // namespace circlet
