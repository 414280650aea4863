#include "quantize/simulate/layer_biases.h"

#include <algorithm>

#include "ops/operator.h"
#include "quantize/scheme/bias_scales.h"
#include "select/parameters.h"

namespace circlet {

std::vector<QuantParams> BiasedLayer::qparams_list(const Subgraph& subgraph) const {
  return bias_qparams(subgraph.tensors[input].quantization->scale[0], subgraph.tensors[weights].quantization->scale,
                      subgraph.tensors[bias].type);
}

std::optional<BiasedLayer> as_biased_layer(const Model& model, const Subgraph& subgraph, const Operator& op) {
  const std::optional<WeightedLayer>& rule = quantization_facts(model, op).layer;
  if (!rule || !rule->has_bias(op)) return std::nullopt;
  const BiasedLayer layer{op.inputs[rule->input], op.inputs[1], op.inputs[rule->bias],
                          op.outputs.empty() ? -1 : op.outputs[0]};
  if (std::min(layer.input, layer.weights) < 0) return std::nullopt;
  const Tensor &weights = subgraph.tensors[layer.weights], &bias = subgraph.tensors[layer.bias];
  if (!qparams_of(subgraph.tensors[layer.input]) || !weights.quantized()) return std::nullopt;
  const bool fits = qparams_of(weights) || bias.shape == Shape{std::ssize(weights.quantization->scale)};
  return fits && is_integer(bias.type) && bits_per_element(bias.type) >= 32 ? std::optional(layer) : std::nullopt;
}

std::vector<BiasedLayer> find_biased_layers(const Model& model, const Subgraph& subgraph) {
  std::vector<BiasedLayer> layers;
  for (const Operator& op : subgraph.operators) {
    if (const std::optional<BiasedLayer> layer = as_biased_layer(model, subgraph, op)) layers.push_back(*layer);
  }
  return layers;
}

std::set<TensorRef> find_last_weights(const Model& model, int subgraph) {
  const std::vector<Operator>& operators = model.subgraphs[subgraph].operators;
  const std::vector<int> sources = stored_sources(model, model.subgraphs[subgraph]);
  std::set<int> reaches_layer;
  std::set<TensorRef> last;
  for (auto op = operators.rbegin(); op != operators.rend(); ++op) {
    const bool is_layer = quantization_facts(model, *op).layer && op->inputs.size() > 1 && op->inputs[1] >= 0;
    const bool is_hidden = std::ranges::any_of(op->outputs, [&](int output) { return reaches_layer.contains(output); });
    if (is_layer && !is_hidden) last.insert({subgraph, sources[op->inputs[1]]});
    if (is_layer || is_hidden) reaches_layer.insert(op->inputs.begin(), op->inputs.end());
  }
  return last;
}

}  // namespace circlet
