#include "quantize/simulate/signed_weights.h"

#include <algorithm>

#include "base/one_of.h"

namespace circlet {
namespace {

bool is_float_layer(const Model& model, const Subgraph& subgraph, const Operator& op) {
  return !op.outputs.empty() && op.outputs[0] >= 0 && is_float(subgraph.tensors[op.outputs[0]].type) &&
         is_one_of(model.type_of(op), {"BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN", "CONV_2D",
                                       "EMBEDDING_LOOKUP", "FULLY_CONNECTED", "LSTM", "RNN", "SVDF",
                                       "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"});
}

bool is_unsigned_from_zero(const Tensor& tensor) {
  return tensor.type == TensorType::UInt8 && tensor.quantized() &&
         std::ranges::all_of(tensor.quantization->zero_point, [](Index zero_point) { return zero_point == 0; });
}

}  // namespace

std::vector<TensorRef> declare_signed_weights(Model& model) {
  std::vector<TensorRef> weights;
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    Subgraph& subgraph = model.subgraphs[index];
    for (const Operator& op : subgraph.operators) {
      if (!is_float_layer(model, subgraph, op)) continue;
      for (const int input : op.inputs) {
        if (input < 0) continue;
        Tensor& tensor = subgraph.tensors[input];
        if (!is_unsigned_from_zero(tensor) || model.data_of(tensor).empty()) continue;
        tensor.type = TensorType::Int8;
        weights.push_back({index, input});
      }
    }
  }
  return weights;
}

void redeclare_unsigned(Model& model, std::span<const TensorRef> weights) {
  for (const auto& [subgraph, tensor] : weights) model.subgraphs[subgraph].tensors[tensor].type = TensorType::UInt8;
}

Model with_signed_weights(Model model) {
  declare_signed_weights(model);
  return model;
}

}  // namespace circlet
