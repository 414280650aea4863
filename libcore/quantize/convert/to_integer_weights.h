// Stores a model's weights as integers, and leaves its activations in float. It needs no data.
#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "quantize/convert/conversion.h"
#include "quantize/convert/weight_plan.h"

namespace circlet {

// Shared weights count once.
struct IntegerWeightsSummary {
  struct Kept {
    std::string name;
    FloatWeightsReason reason = FloatWeightsReason::Requested;
  };
  Precision precision = Precision::Int8Weights;
  Index int8_constants = 0;
  Index int4_constants = 0;
  std::optional<Index> block;
  Index block_constants = 0;
  Index hybrid_constants = 0;  // whose dense layers round their inputs
  std::vector<Kept> float_constants;

  // Other runtimes refuse such weights, or read only their first scale.
  bool is_only_for_litert() const { return int8_constants + int4_constants > 0; }
};

// In all subgraphs. Weights that were one array stay one.
IntegerWeightsSummary quantize_weights(Model& model, const WeightForm& form, const Warn& warn,
                                       const StageProgress& progress = Conversion{}.progress);

}  // namespace circlet
