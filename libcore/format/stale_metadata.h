#pragma once

#include "graph/diagnostic.h"
#include "graph/model.h"

namespace circlet {

// Drops, with a warning each, the memory plans in the metadata, which adding tensors makes wrong.
// Buffers keep their numbers.
void drop_memory_plans(Model& model, const Warn& warn);

// Likewise for the metadata that lists operators by position.
void drop_operator_lists(Model& model, const Warn& warn);

// Likewise for the metadata that lists operators or outputs by position.
void drop_graph_descriptions(Model& model, const Warn& warn);

}  // namespace circlet
