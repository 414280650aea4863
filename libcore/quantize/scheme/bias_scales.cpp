#include "quantize/scheme/bias_scales.h"

#include <cmath>

namespace circlet {

std::vector<QuantParams> bias_qparams(float input_scale, std::span<const float> weight_scales, TensorType type) {
  std::vector<QuantParams> qparams_list;
  qparams_list.reserve(weight_scales.size());
  for (const float scale : weight_scales) qparams_list.push_back({input_scale * scale, 0, code_range(type)});
  return qparams_list;
}

Index roomy_bias_code(TensorType type) { return (code_range(type).most + 1) / 2; }

float least_weight_scale(float bias, float input_scale, Index most_code) {
  return static_cast<float>(std::abs(bias) / (static_cast<double>(most_code) * input_scale));
}

}  // namespace circlet
