// The scales and zero points of an integer model's activations.
#pragma once

#include <span>
#include <vector>

#include "model/quant_params.h"
#include "quantize/convert/integer_choice.h"

namespace circlet {

// By tensor: the qparams with which integer operators write it, and read it unless a tie demands others.
std::vector<QuantParams> choose_tensor_qparams(const CalibratedGraph& graph, std::span<const OperatorChoice> choices);

// For INT8, or for INT16, which is symmetric.
QuantParams activation_qparams(kernels::Extremes values, TensorType type);

}  // namespace circlet
