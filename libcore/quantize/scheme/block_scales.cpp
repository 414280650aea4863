#include "quantize/scheme/block_scales.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.h"

namespace circlet {
namespace {

template <class T>
std::vector<T> numbers_in(const Model& model, const Tensor& tensor) {
  std::vector<T> values(element_count(tensor.shape));
  decode(tensor.type, model.data_of(tensor).data(), std::span(values));
  return values;
}

// How many operands, outputs and quantizations name the tensor.
Index count_mentions(const Subgraph& subgraph, int index) {
  Index count = std::ranges::count(subgraph.outputs, index);
  for (const Operator& op : subgraph.operators) count += std::ranges::count(op.inputs, index);
  for (const Tensor& tensor : subgraph.tensors) {
    for (const std::string_view field : scale_tensor_fields) {
      count += tensor.quantization && tensor.quantization->details.integer(field, -1) == index ? 1 : 0;
    }
  }
  return count;
}

class BlockScaleWriter {
 public:
  explicit BlockScaleWriter(Model& model) : model_(model), users_(count_buffer_users(model)) {}

  void store(Subgraph& subgraph, int index) {
    Quantization& quantization = *subgraph.tensors[index].quantization;
    const Quantization held = std::exchange(
        quantization, {.quantized_dimension = quantization.quantized_dimension, .details = quantization.details});
    Shape shape = subgraph.tensors[index].shape;
    const bool fills_rows = !shape.empty() && shape.back() % held.block == 0;
    shape = fills_rows ? shape : Shape{element_count(shape)};
    shape.back() /= held.block;
    store_numbers(subgraph, index, "scales", shape, held.scale);
    if (held.details.integer("zero_points", -1) >= 0 ||
        std::ranges::any_of(held.zero_point, [](std::int64_t zero_point) { return zero_point != 0; })) {
      store_numbers(subgraph, index, "zero_points", shape, held.zero_point);
    }
  }

 private:
  template <class T>
  void store_numbers(Subgraph& subgraph, int owner, std::string_view field, const Shape& shape,
                     const std::vector<T>& values) {
    auto index = static_cast<int>(subgraph.tensors[owner].quantization->details.integer(field, -1));
    if (index >= 0 && numbers_in<T>(model_, subgraph.tensors[index]) == values) return;
    Tensor tensor = index >= 0 ? subgraph.tensors[index] : Tensor{.type = TensorType::Int32};
    if (index < 0 || count_mentions(subgraph, index) > 1) {
      tensor.name = fmt::format("{}_{}", subgraph.tensors[owner].name, field);
      ++users_[tensor.buffer];
      index = static_cast<int>(subgraph.tensors.size());
      subgraph.tensors.emplace_back();
      std::vector<Options::Field>& fields = subgraph.tensors[owner].quantization->details.fields;
      std::ranges::find(fields, field, &Options::Field::name)->value = std::int64_t{index};
    }
    if (element_count(tensor.shape) != std::ssize(values)) {
      tensor.shape = shape;
      tensor.shape_signature.clear();
    }
    tensor.buffer = buffer_after(tensor.buffer, Bytes(encoded(tensor.type, values)));
    subgraph.tensors[index] = std::move(tensor);
  }

  // Tensors go on sharing a buffer wherever they get the same bytes.
  std::uint32_t buffer_after(std::uint32_t old, const Bytes& bytes) {
    const bool is_left = --users_[old] == 0 && old != 0;
    for (const std::uint32_t successor : successors_[old]) {
      if (!std::ranges::equal(model_.buffers[successor].data.span(), bytes.span())) continue;
      if (is_left) model_.buffers[old] = {};
      return successor;
    }
    if (is_left) {
      model_.buffers[old].data = bytes;
      return old;
    }
    successors_[old].push_back(model_.buffers.size());
    model_.buffers.push_back({bytes, model_.buffers[old].by_offset});
    return successors_[old].back();
  }

  Model& model_;
  std::vector<int> users_;  // of the buffers that the model came with
  std::map<std::uint32_t, std::vector<std::uint32_t>> successors_;
};

}  // namespace

std::optional<BlockScales> find_block_scales(const Model& model, const Subgraph& subgraph, const Tensor& tensor) {
  const Options& blocks = tensor.quantization->details;
  const Index block = blocks.integer("block_size"), elements = element_count(tensor.shape);
  if (block <= 0 || elements % block != 0) return std::nullopt;
  const Shape block_shape = blocks.integers("block_shape");
  const auto is_one = [](Index size) { return size == 1; };
  if (!block_shape.empty() &&
      (block_shape.back() != block || !std::all_of(block_shape.begin(), block_shape.end() - 1, is_one))) {
    return std::nullopt;
  }
  const auto fits = [&](const Tensor& source) {
    return source.compression == 0 && !source.sparsity && !model.data_of(source).empty() &&
           element_count(source.shape) == elements / block;
  };
  const Tensor& scales = subgraph.tensors[blocks.integer("scales")];
  if (!is_float(scales.type) || !fits(scales)) return std::nullopt;
  const Index zero_points = blocks.integer("zero_points", -1);
  const Tensor* zeros = zero_points >= 0 ? &subgraph.tensors[zero_points] : nullptr;
  if (zeros != nullptr && (!is_integer(zeros->type) || !fits(*zeros))) return std::nullopt;
  return BlockScales{block, elements / block, &scales, zeros};
}

Tensor with_block_scales(const Model& model, const Subgraph& subgraph, Tensor tensor) {
  if (!tensor.has_block_scales() || tensor.quantization->block > 0) return tensor;
  const std::optional<BlockScales> blocks = find_block_scales(model, subgraph, tensor);
  if (!blocks) {
    fail(Code::BadQuantization, "'{}' has blockwise scales that do not fit its shape, {}", tensor.name,
         to_string(tensor.shape));
  }
  Quantization& quantization = *tensor.quantization;
  quantization.block = blocks->block;
  quantization.scale = numbers_in<float>(model, *blocks->scales);
  quantization.zero_point = blocks->zero_points != nullptr ? numbers_in<std::int64_t>(model, *blocks->zero_points)
                                                           : std::vector<std::int64_t>(blocks->count);
  return tensor;
}

void store_block_scales(Model& model) {
  BlockScaleWriter writer(model);
  for (Subgraph& subgraph : model.subgraphs) {
    for (int index = 0; index < std::ssize(subgraph.tensors); ++index) {
      const std::optional<Quantization>& quantization = subgraph.tensors[index].quantization;
      if (quantization && quantization->block > 0) writer.store(subgraph, index);
    }
  }
}

}  // namespace circlet
