// Gives trained layers constants of their own.
#pragma once

#include <span>
#include <vector>

#include "select/parameters.h"

namespace circlet {

// Rewrites the model so that each trained use reads a constant that nothing else does; with `tie`, the trained uses
// of one constant go on sharing. Copies are appended, so every tensor keeps its number. Returns the trained tensors.
std::vector<TensorRef> split_constants(Model& model, std::span<const ConstantUse> trained, bool tie);

// The constant that a trained use reads in the rewritten model.
TensorRef tensor_after_split(const Model& model, const ConstantUse& use);

// Whether a constant repeats one element. Converters merge equal buffers, so unrelated layers share their zeros and
// their ones.
bool is_uniform(const Model& model, const Tensor& tensor);

// How many operands and subgraph outputs read each tensor, directly or decoded.
std::vector<int> count_reads(const Model& model, const Subgraph& subgraph);

}  // namespace circlet
