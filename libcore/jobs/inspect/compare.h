// What differs between two models, whatever their formats. Both have passed check_structure().
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.h"

namespace circlet {

struct Difference {
  std::string place;   // "operator 3 (CONV_2D)", by the first model's numbers where it has the thing
  std::string aspect;  // "option stride_w"
  std::optional<std::string> value, other_value;  // nothing where a model lacks it
};

// In real units. A value that changed from or to one that is not finite makes `largest` and the norm infinite.
struct Distance {
  Index changed = 0;  // elements
  double largest = 0;
  double relative_l2 = 0;  // |other - first| / |first|; infinite where zeros have moved
};

// The constants, of one shape, that matching operators read at the same position.
struct WeightChange {
  int subgraph = 0;
  int op = -1;
  int position = 0;
  int tensor = -1, other_tensor = -1;  // as stored, behind any DEQUANTIZE or DENSIFY
  Distance distance;
};

struct Comparison {
  std::vector<Difference> structure;
  std::vector<WeightChange> weights;  // also those that did not move

  Index moved_weights() const;
};

Comparison compare_models(const Model& model, const Model& other);

struct OperatorPair {
  int op = 0, other_op = 0;
};

// The operators that play the same part, in order, past every QUANTIZE and DEQUANTIZE, and any preprocessing that
// was folded into a model.
std::vector<OperatorPair> match_operators(const Model& model, int subgraph, const Model& other, int other_subgraph);

}  // namespace circlet
