// Tidies a model whose operators were rewritten. What is left keeps its order.
#pragma once

#include <span>

#include "model/model.h"

namespace circlet {

// Removes the operators that are not marked.
void keep_operators(Subgraph& subgraph, const std::vector<bool>& kept);

// Points every operand, input, output and signature entry of a subgraph at replacement[its tensor].
void redirect_tensors(Model& model, int subgraph, std::span<const int> replacement);

// These renumber the rest. Nothing points at what the first two remove.
void keep_buffers(Model& model, const std::vector<bool>& kept);
void keep_tensors(Model& model, int subgraph, const std::vector<bool>& kept);
void drop_unused_tensors(Model& model, int subgraph);

// A runtime may refuse a file for an operator code that it does not know, used or not.
void drop_unused_codes(Model& model);

// Empties the buffers that have lost their last user since count_buffer_users() gave this. All keep their numbers.
void empty_abandoned_buffers(Model& model, std::span<const int> users_before);

}  // namespace circlet
