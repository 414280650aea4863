// Computes constant nodes while a model is lowered. Nothing is folded until a shape asks for it, so planning never
// touches the weights.
#pragma once

#include <vector>

#include "graph/backend.h"

namespace circlet {

// The value is constant. It, and all that it depends on, become stored constants.
std::vector<std::int64_t> fold_integers(Value value, const Backend& backend);
std::vector<float> fold_reals(Value value, const Backend& backend);

}  // namespace circlet
