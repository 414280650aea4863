// Tells a decoder without a cache from an encoder, which has the same ports.
#pragma once

#include "model/model.h"

namespace circlet {

// Whether a constant of [..., positions, positions] sets what lies after each position apart from the position itself.
bool has_causal_mask(const Model& model, Index positions);

}  // namespace circlet
