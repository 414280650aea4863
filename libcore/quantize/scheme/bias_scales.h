// A quantized layer adds its integer bias straight to its sums of products, so the bias has their scale: the input's
// times the weights'. It also has to leave them room in its type.
#pragma once

#include <span>
#include <vector>

#include "model/quant_params.h"

namespace circlet {

// The qparams of a bias of this type, one for each of the weights'.
std::vector<QuantParams> bias_qparams(float input_scale, std::span<const float> weight_scales, TensorType type);

// The largest code that leaves the sums room: half of the type's range.
Index roomy_bias_code(TensorType type);

// The finest scale of the weights under which this bias needs no code past `most_code`.
float least_weight_scale(float bias, float input_scale, Index most_code = roomy_bias_code(TensorType::Int32));

}  // namespace circlet
