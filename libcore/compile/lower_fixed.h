// The forward pass of a quantized model whose weights train on the grids that the file has.
#pragma once

#include "compile/lower.h"

namespace circlet {

// As lower(), but no scale follows its weights and no range moves.
Forward lower_with_fixed_scales(const Model& model, const Entry& entry, std::span<const TensorRef> trained,
                                const TrainedUnits& units = {});

}  // namespace circlet
