// Giving a classifier other classes.
#pragma once

#include <cstdint>

#include "compile/entry.h"

namespace circlet {

// The last dense or 1x1 convolution layer ahead of the entry's first output. Throws NoHead.
int find_head(const Model& model, const Entry& entry);

// Gives that layer a unit for each class, with weights and bias drawn as PyTorch draws them, and mends the shapes
// after it. A head of one unit stays one for two classes. Operators and tensors keep their numbers.
void replace_head(Model& model, const Entry& entry, Index classes, std::uint64_t seed);

}  // namespace circlet
