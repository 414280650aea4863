// The scales and zero points of an int8 model.
#pragma once

#include <span>
#include <vector>

#include "model/quant_params.h"
#include "quantize/convert/integer_choice.h"

namespace circlet {

// By tensor: the qparams with which int8 operators write it, and read it unless a tie demands others.
std::vector<QuantParams> choose_tensor_qparams(const CalibratedGraph& graph, std::span<const OperatorChoice> choices);

// Symmetric qparams for weights of this shape: one along `axis`, or one for all without it. Each is coarse enough for
// the bias, which may be empty, to fit in 32 bits beside its layer's sums.
std::vector<QuantParams> choose_weight_qparams(std::span<const float> weights, const Shape& shape,
                                               std::optional<int> axis, std::span<const float> bias = {},
                                               float input_scale = 1);

}  // namespace circlet
