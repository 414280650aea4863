// Giving a model a last layer for other targets.
#pragma once

#include "edit/last_layers.h"

namespace circlet {

struct HeadShape {
  Index units = 0;
  Ending ending = Ending::Softmax;
  bool needs_bias = false;  // even if the old head had none
};

// Gives the last dense or 1x1 convolution layer these units, with weights and bias drawn as PyTorch draws them, and
// mends the shapes after it. An embedder gets one more layer instead. A head of one unit stays one for two classes.
// Tensors keep their numbers, and so do the operators up to the head.
void replace_head(Model& model, const Entry& entry, HeadShape shape, std::uint64_t seed);

struct HeadWeights {
  std::vector<float> weights;  // [units, features]
  std::vector<float> bias;     // empty for a head that has none
  kernels::Extremes results;   // that they give on the data
};
// For a plain head. In a quantized model the ranges behind it follow the results.
void set_head_weights(Model& model, const Entry& entry, HeadWeights head);
bool has_bias(const Operator& head);

}  // namespace circlet
