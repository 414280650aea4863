// Which constants of a float model are stored as integers under float activations, and how.
#pragma once

#include <optional>
#include <vector>

#include "model/model.h"
#include "select/parameters.h"

namespace circlet {

struct WeightForm {
  TensorType type = TensorType::Int8;         // of the large layers; other weights have 8 bits
  std::optional<Index> block;                 // even, and only for INT4: LiteRT runs no other
  std::vector<std::vector<bool>> kept_float;  // by subgraph and operator; may be empty
  // A runtime holds what a DEQUANTIZE gives as floats. With more dense weights than this, those layers read the codes.
  Index most_decoded_weights = Index{1} << 26;
};

enum class FloatWeightsReason { Requested, NoSmaller, HugeValues, NoFloat32 };

// One array of weights, however many tensors of however many subgraphs name it.
struct PlannedWeights {
  std::vector<TensorRef> holders;  // as stored, ahead of any DEQUANTIZE or DENSIFY
  TensorType type = TensorType::Int8;
  int axis = 0;                        // of the output channels, each of which has a scale
  Index block = 0;                     // not 0 if each run of so many has one instead
  bool is_hybrid = false;              // dense layers read the codes, and so round their inputs too
  bool is_looked_up_directly = false;  // by an EMBEDDING_LOOKUP, if one reads it
  std::optional<FloatWeightsReason> stays_float;
};

// In the order of the first reader. Biases and other vectors are not among them.
std::vector<PlannedWeights> plan_weights(const Model& model, const WeightForm& form);

// Whether the operator reads these weights, its input at `position`, without a DEQUANTIZE.
bool reads_codes(const Model& model, const Operator& op, int position, const PlannedWeights& weights);

}  // namespace circlet
