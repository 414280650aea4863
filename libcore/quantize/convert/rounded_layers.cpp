#include "quantize/convert/rounded_layers.h"

#include "quantize/convert/weight_codes.h"

namespace circlet {

const RoundedLayers::Weights& RoundedLayers::weights_of(const Operator& op, TensorType type, float input_scale) {
  const auto [entry, is_new] = known_.try_emplace({op.outputs[0], type, input_scale});
  Weights& rounded = entry->second;
  if (!is_new) return rounded;

  const WeightedLayer& layer = *graph_.facts_of(op).layer;
  const std::vector<float> weights = graph_.values_of(op.inputs[1]);
  const std::vector<float> bias = layer.has_bias(op) ? graph_.values_of(op.inputs[layer.bias]) : std::vector<float>{};
  const Shape& shape = graph_.stored(op.inputs[1]).shape;
  // With 16-bit activations the weights make nearly all of the error, and its runtimes take a scale a channel.
  const bool has_one_scale = layer.prefers_one_scale && graph_.activation_type() == TensorType::Int8;
  rounded.qparams_list =
      search_weight_qparams(weights, shape, has_one_scale ? std::nullopt : std::optional(layer.channel_axis),
                            weight_code_range(type), {bias, input_scale, graph_.bias_type()});
  rounded.codes = encode_weights(weights, shape, layer.channel_axis, rounded.qparams_list, type);
  return rounded;
}

}  // namespace circlet
