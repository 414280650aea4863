// Turns a layer's float weights into codes of 8 or 4 bits, without data. All weights are finite.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/quant_params.h"

namespace circlet {

// The codes that weights of this type use: -127..127, or all sixteen of INT4.
CodeRange weight_code_range(TensorType type);

// A layer's bias, which has to fit in its type beside the layer's sums.
struct BiasToFit {
  std::span<const float> values;
  float input_scale = 1;
  TensorType type = TensorType::Int32;
};

// The symmetric qparams with the least squared error: one along `axis`, or one for all without it.
std::vector<QuantParams> search_weight_qparams(std::span<const float> weights, const Shape& shape,
                                               std::optional<int> axis, CodeRange codes, const BiasToFit& bias = {});

// The same for each run of `block` weights, among the scales that block_scale() gives.
std::vector<QuantParams> search_block_qparams(std::span<const float> weights, Index block, CodeRange codes);

// The codes as a tensor of this type stores them. `axis` is that of the output channels, which have one of the qparams
// each or share one. For blocks, the shape is [blocks, block] and the axis 0.
//
// A layer's inputs have a mean, and neighbouring pixels are alike, so errors of one sign add up. Hence some weights
// near the middle of a step take the farther code, until the errors of each window of a convolution, and then of each
// channel, sum to about 0. A weight of 0 keeps the code 0.
Bytes encode_weights(std::span<const float> weights, const Shape& shape, int axis,
                     std::span<const QuantParams> qparams_list, TensorType type);

}  // namespace circlet
