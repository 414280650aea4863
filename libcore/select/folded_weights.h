// Finds the weights that converters leave beside plain arithmetic, in forms that no operator's declaration covers.
#pragma once

#include <map>
#include <utility>

#include "model/model.h"

namespace circlet {

enum class FoldedWeight {
  Scale,      // of a normalization, in any shape
  Offset,     // likewise
  Embedding,  // of positions: a learned matrix that is added ahead of further layers
};

// By operator and input position.
using FoldedWeights = std::map<std::pair<int, int>, FoldedWeight>;
FoldedWeights find_folded_weights(const Model& model, const Subgraph& subgraph);

}  // namespace circlet
