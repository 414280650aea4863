#include "quantize/convert/to_float16.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "edit/rewriting.h"
#include "kernels/rounding.h"
#include "ops/operator.h"
#include "quantize/scheme/real_values.h"
#include "quantize/simulate/stored_constant.h"

namespace circlet {
namespace {

// By tensor. A small constant that is no layer's is rather a setting, and would save less than its DEQUANTIZE takes.
std::vector<bool> find_float32_weights(const Model& model, const Subgraph& subgraph) {
  constexpr Index least_elements = 16;
  std::vector<bool> weights(subgraph.tensors.size());
  for (const Operator& op : subgraph.operators) {
    const OperatorDefinition* definition = find_operator(model, op);
    const bool is_layer = definition != nullptr && !definition->only_vector_parameters;
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      if (op.inputs[position] < 0) continue;
      const Tensor& tensor = subgraph.tensors[op.inputs[position]];
      if (tensor.type != TensorType::Float32 || tensor.is_variable || tensor.compression != 0) continue;
      if (model.data_of(tensor).empty()) continue;
      if ((is_layer && definition->parameters.contains(position)) || element_count(tensor.shape) >= least_elements) {
        weights[op.inputs[position]] = true;
      }
    }
  }
  for (const std::vector<int>* ports : {&subgraph.inputs, &subgraph.outputs}) {
    for (const int port : *ports) weights[port] = false;
  }
  return weights;
}

class Float16Writer {
 public:
  explicit Float16Writer(Model& model) : model_(model) {}

  // Returns why not, if it cannot.
  std::optional<Float32Reason> narrow(Tensor& tensor) {
    constexpr float least_normal = 0x1p-14F;
    if (tensor.sparsity) return Float32Reason::Sparse;
    Tensor narrowed = tensor;
    narrowed.type = TensorType::Float16;
    if (!buffers_.contains(tensor.buffer)) {
      std::vector<float> values = real_elements(model_, tensor);
      const auto [low, high] = kernels::extremes_of(std::ssize(values), values.data());
      const float largest = std::max(-low, high);
      if (largest > 0 && largest < least_normal) return Float32Reason::Underflows;
      std::optional<Bytes> bytes = encode_stored(narrowed, std::move(values));
      if (!bytes) return Float32Reason::Overflows;
      buffers_[tensor.buffer] = add_buffer(model_, std::move(*bytes));
    }
    narrowed.buffer = buffers_[tensor.buffer];
    tensor = std::move(narrowed);
    return std::nullopt;
  }

  // Each just ahead of its first reader, so that a runtime that plans them need not hold all at once.
  void add_decoders(Subgraph& subgraph, const std::vector<bool>& narrowed) {
    std::map<int, int> decoded;
    for (Operator& op : std::exchange(subgraph.operators, {})) {
      for (int& input : op.inputs) {
        if (input < 0 || !narrowed[input]) continue;
        if (!decoded.contains(input)) {
          const Tensor& stored = subgraph.tensors[input];
          decoded[input] = append_tensor(subgraph, {.name = stored.name + "_dequantized",
                                                    .shape = stored.shape,
                                                    .buffer = add_buffer(model_),
                                                    .has_rank = stored.has_rank});
          subgraph.operators.push_back({builtin_code(model_, "DEQUANTIZE", 3), {input}, {decoded[input]}});
        }
        input = decoded[input];
      }
      subgraph.operators.push_back(std::move(op));
    }
  }

 private:
  Model& model_;
  std::map<std::uint32_t, std::uint32_t> buffers_;  // the float16 one for each float32 one
};

bool has_float16_tensors(const Subgraph& subgraph) {
  return std::ranges::count(subgraph.tensors, TensorType::Float16, &Tensor::type) > 0;
}

}  // namespace

Float16Summary quantize_to_float16(Model& model, const Warn& warn) {
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) require_unquantized(model, index);
  const std::vector<int> users_before = count_buffer_users(model);
  Float16Summary summary;
  Float16Writer writer(model);
  for (int index = 0; index < std::ssize(model.subgraphs); ++index) {
    Subgraph& subgraph = model.subgraphs[index];
    std::vector<bool> narrowed = find_float32_weights(model, subgraph);
    for (int tensor = 0; tensor < std::ssize(narrowed); ++tensor) {
      if (!narrowed[tensor]) continue;
      if (const std::optional<Float32Reason> reason = writer.narrow(subgraph.tensors[tensor])) {
        summary.float32_constants.push_back({index, tensor, subgraph.tensors[tensor].name, *reason});
        narrowed[tensor] = false;
      }
    }
    summary.float16_constants += std::ranges::count(narrowed, true);
    writer.add_decoders(subgraph, narrowed);
  }
  if (summary.float16_constants > 0) {
    require_runtime(model, "1.15.0");
    finish_rewrite(model, users_before, warn);
  } else if (std::ranges::any_of(model.subgraphs, has_float16_tensors)) {
    fail(Code::WrongPrecision, "the model is already quantized: its weights are FLOAT16; expected FLOAT32 ones");
  }
  return summary;
}

}  // namespace circlet
