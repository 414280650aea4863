#include "quantize/convert/kernel_limits.h"

#include <algorithm>
#include <cmath>

#include "quantize/scheme/bias_scales.h"

namespace circlet {
namespace {

float magnitude(const kernels::Extremes& range) { return std::max(-range.low, range.high); }

// The scale of a layer's sums, which a large bias raises.
float scale_of_sums(const CalibratedGraph& graph, const Operator& op, const WeightedLayer& layer, float input_scale) {
  const float bias = layer.has_bias(op) ? magnitude(graph.range_of(op.inputs[layer.bias])) : 0;
  const float weights = magnitude(graph.range_of(op.inputs[1]));
  const auto most_code = static_cast<float>(code_range(graph.weights_type(op)).most);
  return std::max(input_scale * (weights > 0 ? weights : 1) / most_code,
                  least_weight_scale(bias, 1, roomy_bias_code(graph.bias_type())));
}

float least_rescaled(const CalibratedGraph& graph, const Operator& op,
                     const std::function<QuantParams(int)>& qparams_of_tensor) {
  const QuantizationFacts& facts = graph.facts_of(op);
  const auto scale = [&](int position) { return qparams_of_tensor(op.inputs[position]).scale; };
  const auto largest = [&](int position) { return magnitude(qparams_of_tensor(op.inputs[position]).span()); };
  if (facts.layer) return scale_of_sums(graph, op, *facts.layer, scale(facts.layer->input)) / most_multiplier;
  const bool is_wide = graph.activation_type() == TensorType::Int16;
  switch (facts.formula) {
    case Formula::MatrixProduct:
      // A constant matrix is symmetric, which may double its scale and still stays below 256.
      return scale(0) * scale(1) / most_multiplier;
    // A product of two 16-bit codes leaves no room to amplify it, and a sum has 14 bits to spare.
    case Formula::Product: return is_wide ? 2 * scale(0) * scale(1) : largest(0) * largest(1) / most_unclamped_code;
    case Formula::Sum:
      return is_wide ? std::ldexp(std::max(scale(0), scale(1)), -13) : (largest(0) + largest(1)) / most_unclamped_code;
    case Formula::SquaredDifference: {
      const float coarser = std::max(scale(0), scale(1));
      return coarser * coarser / most_multiplier;
    }
    default: return scale(0) / graph.kernel_of(op)->most_gain;
  }
}

}  // namespace

float least_result_scale(const CalibratedGraph& graph, const Operator& op,
                         const std::function<QuantParams(int)>& qparams_of_tensor) {
  const QuantizationFacts& facts = graph.facts_of(op);
  if (!graph.is_real(op.outputs[0]) || facts.fixed_output) return 0;
  const bool clamps = op.options.flag("fused_activation_function") || facts.formula == Formula::Clamp;
  return std::max(clamps ? least_kernel_scale : 0,
                  facts.needs_result_qparams() ? 0 : least_rescaled(graph, op, qparams_of_tensor));
}

kernels::Extremes input_scales_taken(const CalibratedGraph& graph, const Operator& op) {
  const auto input_scales = graph.kernel_of(op)->input_scales;
  return input_scales != nullptr ? input_scales(op.options) : kernels::Extremes{0, INFINITY};
}

}  // namespace circlet
