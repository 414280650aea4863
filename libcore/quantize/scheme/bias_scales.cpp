#include "quantize/scheme/bias_scales.h"

#include <cmath>

namespace circlet {

std::vector<Grid> bias_grids(float input_scale, std::span<const float> weight_scales, TensorType type) {
  std::vector<Grid> grids;
  grids.reserve(weight_scales.size());
  for (const float scale : weight_scales) grids.push_back({input_scale * scale, 0, code_range(type)});
  return grids;
}

Index roomy_bias_code(TensorType type) { return (code_range(type).most + 1) / 2; }

float least_weight_scale(float bias, float input_scale, Index most_code) {
  return static_cast<float>(std::abs(bias) / (static_cast<double>(most_code) * input_scale));
}

}  // namespace circlet
