#include "quantize/simulate/normalize.h"

#include <algorithm>
#include <cmath>

#include "ops/operator.h"
#include "quantize/simulate/layer_biases.h"

namespace circlet {
namespace {

bool is_unsigned_from_zero(const Tensor& tensor) {
  return tensor.type == TensorType::UInt8 && tensor.quantized() &&
         std::ranges::all_of(tensor.quantization->zero_point, [](Index zero_point) { return zero_point == 0; });
}

std::vector<int> misdeclared_weights(const Model& model, const Subgraph& subgraph) {
  std::vector<int> weights;
  for (const Operator& op : subgraph.operators) {
    if (op.outputs.empty() || op.outputs[0] < 0 || !is_float(subgraph.tensors[op.outputs[0]].type)) continue;
    for (const int input : op.inputs) {
      if (input >= 0 && is_unsigned_from_zero(subgraph.tensors[input]) &&
          !model.data_of(subgraph.tensors[input]).empty() && quantization_facts(model, op).reads_uint8_as_signed) {
        weights.push_back(input);
      }
    }
  }
  return weights;
}

bool has_implied_scales(const Subgraph& subgraph, const BiasedLayer& layer) {
  const auto agrees = [](const QuantParams& qparams, float scale) {
    return std::abs(qparams.scale - scale) <= 1e-6F * scale;
  };
  const Tensor& bias = subgraph.tensors[layer.bias];
  return bias.quantized() && std::ranges::equal(layer.qparams_list(subgraph), bias.quantization->scale, agrees);
}

}  // namespace

void normalize_quantization(Model& model) {
  declare_signed_weights(model);
  for (Subgraph& subgraph : model.subgraphs) {
    for (const BiasedLayer& layer : find_biased_layers(model, subgraph)) {
      if (!has_implied_scales(subgraph, layer)) set_qparams(subgraph.tensors[layer.bias], layer.qparams_list(subgraph));
    }
  }
}

bool is_normalized(const Model& model) {
  return std::ranges::all_of(model.subgraphs, [&](const Subgraph& subgraph) {
    return misdeclared_weights(model, subgraph).empty() &&
           std::ranges::all_of(find_biased_layers(model, subgraph),
                               [&](const BiasedLayer& layer) { return has_implied_scales(subgraph, layer); });
  });
}

void declare_signed_weights(Model& model) {
  for (Subgraph& subgraph : model.subgraphs) {
    for (const int weights : misdeclared_weights(model, subgraph)) {
      subgraph.tensors[weights].type = TensorType::Int8;
      subgraph.tensors[weights].declared_unsigned = true;
    }
  }
}

void redeclare_unsigned(Model& model) {
  for (Subgraph& subgraph : model.subgraphs) {
    for (Tensor& tensor : subgraph.tensors) {
      // A copy that was decoded to floats has the mark too.
      if (tensor.declared_unsigned && tensor.type == TensorType::Int8) tensor.type = TensorType::UInt8;
      tensor.declared_unsigned = false;
    }
  }
}

Model with_signed_weights(Model model) {
  declare_signed_weights(model);
  return model;
}

}  // namespace circlet
