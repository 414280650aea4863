#include "quantize/convert/kernel_limits.h"

#include <algorithm>
#include <cmath>

#include "base/one_of.h"
#include "quantize/scheme/quantization_rules.h"

namespace circlet {
namespace {

// XNNPACK refuses a multiplier from 256 on, and every HARD_SWISH kernel one from 128 on.
constexpr float most_multiplier = 120;
// LiteRT's ADD and MUL pass through 16 bits before they saturate.
constexpr float most_unclamped_code = 32000;
// Dividing a clamp's bound by the scale has to fit in 32 bits.
constexpr float least_clamped_scale = 0x1p-24F;

float magnitude(const kernels::Extremes& range) { return std::max(-range.low, range.high); }

// The scale of a layer's sums, which a large bias raises.
float scale_of_sums(const CalibratedGraph& graph, const Operator& op, const WeightedLayer& layer, float input_scale) {
  const bool has_bias = layer.bias < std::ssize(op.inputs) && op.inputs[layer.bias] >= 0;
  const float weights = magnitude(graph.range_of(op.inputs[1]));
  return std::max(input_scale * (weights > 0 ? weights : 1) / 127,
                  has_bias ? std::ldexp(magnitude(graph.range_of(op.inputs[layer.bias])), -30) : 0);
}

float least_rescaled(const CalibratedGraph& graph, const Operator& op, const std::function<Grid(int)>& grid_of_tensor) {
  const std::string& type = graph.model.type_of(op);
  const auto scale = [&](int position) { return grid_of_tensor(op.inputs[position]).scale; };
  const auto largest = [&](int position) { return magnitude(grid_of_tensor(op.inputs[position]).span()); };
  if (const WeightedLayer* layer = weighted_layer(type)) {
    return scale_of_sums(graph, op, *layer, scale(layer->input)) / most_multiplier;
  }
  // A constant matrix is symmetric, which may double its scale and still stays below 256.
  if (type == "BATCH_MATMUL") return scale(0) * scale(1) / most_multiplier;
  if (type == "MUL") return largest(0) * largest(1) / most_unclamped_code;
  if (type == "ADD" || type == "SUB") return (largest(0) + largest(1)) / most_unclamped_code;
  if (type == "SQUARED_DIFFERENCE") {
    const float coarser = std::max(scale(0), scale(1));
    return coarser * coarser / most_multiplier;
  }
  return scale(0) / (type == "HARD_SWISH" ? most_multiplier : most_unclamped_code);
}

}  // namespace

float least_result_scale(const CalibratedGraph& graph, const Operator& op,
                         const std::function<Grid(int)>& grid_of_tensor) {
  const std::string& type = graph.model.type_of(op);
  if (!graph.is_real(op.outputs[0]) || fixed_grid(type, TensorType::Int8)) return 0;
  const bool clamps = op.options.flag("fused_activation_function") || type.starts_with("RELU");
  return std::max(clamps ? least_clamped_scale : 0,
                  reads_on_result_grid(type) ? 0 : least_rescaled(graph, op, grid_of_tensor));
}

kernels::Extremes input_scales_taken(const Model& model, const Operator& op) {
  const std::string& type = model.type_of(op);
  if (is_one_of(type, {"LOGISTIC", "TANH"})) return {least_clamped_scale, 7.9F};
  if (is_one_of(type, {"ELU", "LOG_SOFTMAX"})) return {least_clamped_scale, INFINITY};
  if (type != "SOFTMAX") return {0, INFINITY};
  const auto beta = static_cast<float>(op.options.real("beta"));
  return beta > 0 ? kernels::Extremes{least_clamped_scale / beta, INFINITY} : kernels::Extremes{0, 0};
}

// TFLite Micro's RELU6 clamps codes, and does not rescale them.
bool reads_on_result_grid(std::string_view type) {
  return type == "RELU6" || tie_of(type, TensorType::Int8) != nullptr;
}

}  // namespace circlet
