#include "edit/operands.h"

#include "edit/rewriting.h"
#include "ops/checks.h"
#include "quantize/scheme/bias_scales.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/scheme/trained_params.h"
#include "quantize/simulate/stored_constant.h"
#include "select/replace_constants.h"
#include "select/split_constants.h"

namespace circlet {
namespace {

// Of the kind that the constant had: one for all or one a channel, and symmetric or not.
std::vector<QuantParams> qparams_like(Tensor tensor, std::span<const float> values) {
  Quantization& quantization = *tensor.quantization;
  const int axis = channel_axis(tensor);
  if (quantization.block > 0) {
    quantization.scale.assign(values.size() / quantization.block, 1);
  } else if (quantization.scale.size() > 1 && axis >= 0 && axis < std::ssize(tensor.shape)) {
    quantization.scale.resize(tensor.shape[axis], 1);
  }
  return qparams_for_weights(values, channel_qparams(tensor));
}

std::vector<QuantParams> qparams_of_bias(const Subgraph& subgraph, const Operator& layer, TensorType type) {
  const Tensor &input = subgraph.tensors[layer.inputs[0]], &weights = subgraph.tensors[layer.inputs[1]];
  require(input.quantized() && weights.quantized(), Code::NoHead, "the head's bias has no scale");
  return bias_qparams(input.quantization->scale[0], weights.quantization->scale, type);
}

// LiteRT takes blocks only in whole rows, and at least four rows. Other weights get a scale for each row, or for all
// if the rows' length is what changed.
void drop_unfit_blocks(Tensor& tensor) {
  if (!tensor.has_block_scales()) return;
  constexpr Index least_rows = 4;
  const bool fills_rows = tensor.shape.size() > 1 && tensor.shape.back() % tensor.quantization->block == 0;
  if (fills_rows && tensor.shape[0] >= least_rows) return;
  const Index scales = fills_rows ? tensor.shape[0] : 1;
  tensor.quantization = Quantization{.scale = std::vector<float>(scales, 1),
                                     .zero_point = std::vector(scales, tensor.quantization->zero_point[0])};
}

// The stored constant behind an operand. One that cannot change in place gives way to a tensor without values.
int own_constant(Model& model, Subgraph& subgraph, int op, int position) {
  int& read = subgraph.operators[op].inputs[position];
  const int stored = stored_sources(model, subgraph)[read];
  // The range of a QUANTIZE or FAKE_QUANT on the old values would not suit the new ones.
  const bool is_rounded = stored != trained_sources(model, subgraph)[read];
  if (!is_rounded && count_reads(model, subgraph)[stored] <= 1 && !subgraph.tensors[stored].sparsity) return stored;
  Tensor copy = subgraph.tensors[read];
  copy.name += fmt::format("/op{}_in{}", op, position);
  copy.sparsity.reset();
  copy.buffer = add_buffer(model);
  read = append_tensor(subgraph, std::move(copy));
  return read;
}

}  // namespace

void reshape_tensor(Tensor& tensor, const Shape& shape) {
  if (tensor.shape_signature.size() != shape.size()) tensor.shape_signature.clear();
  for (std::size_t axis = 0; axis < tensor.shape_signature.size(); ++axis) {
    if (tensor.shape_signature[axis] != -1) tensor.shape_signature[axis] = shape[axis];
  }
  tensor.shape = shape;
}

void declare_decoded_shapes(Model& model) {
  for (Subgraph& subgraph : model.subgraphs) {
    const std::vector<int> sources = trained_sources(model, subgraph);
    for (std::size_t index = 0; index < sources.size(); ++index) {
      Tensor& tensor = subgraph.tensors[index];
      const Shape& stored = subgraph.tensors[sources[index]].shape;
      if (tensor.shape != stored) reshape_tensor(tensor, stored);
    }
  }
}

void set_constant_operand(Model& model, int subgraph_index, int op_index, int position, const Shape& shape,
                          std::vector<float> values) {
  Subgraph& subgraph = model.subgraphs[subgraph_index];
  Operator& op = subgraph.operators[op_index];
  const int stored = own_constant(model, subgraph, op_index, position), read = op.inputs[position];
  subgraph.tensors[stored] = with_block_scales(model, subgraph, subgraph.tensors[stored]);
  for (const int tensor : {read, stored}) reshape_tensor(subgraph.tensors[tensor], shape);
  drop_unfit_blocks(subgraph.tensors[stored]);

  Tensor& tensor = subgraph.tensors[stored];
  const std::optional<WeightedLayer>& layer = quantization_facts(model, op).layer;
  const bool is_layer_bias = layer && position == layer->bias && stored == read && is_integer(tensor.type);
  if (is_layer_bias) {
    set_qparams(tensor, qparams_of_bias(subgraph, op, tensor.type));
  } else if (tensor.quantized()) {
    set_qparams(tensor, qparams_like(tensor, values));
  }
  const Bytes bytes = tensor.quantized() ? encode_quantized(tensor, values) : *encode_stored(tensor, std::move(values));
  replace_constants(model, std::array{NewValues{{subgraph_index, stored}, bytes}});
  store_block_scales(model);
}

void set_index_operand(Model& model, int subgraph, int op, int position, const Shape& values) {
  const int stored = own_constant(model, model.subgraphs[subgraph], op, position);
  const TensorType type = model.subgraphs[subgraph].tensors[stored].type;
  replace_constants(model, std::array{NewValues{{subgraph, stored}, Bytes(encoded(type, values))}});
}

void set_range(Tensor& tensor, kernels::Extremes values) {
  if (!tensor.quantized()) return;
  const bool is_symmetric = bits_per_element(tensor.type) > 8;
  if (const auto qparams = qparams_covering(values, code_range(tensor.type), is_symmetric))
    set_qparams(tensor, {&*qparams, 1});
}

}  // namespace circlet
