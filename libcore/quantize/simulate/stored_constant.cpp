#include "quantize/simulate/stored_constant.h"

#include <algorithm>
#include <cmath>

#include "model/sparse_layout.h"
#include "primitives/binary.h"
#include "primitives/complex.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/packing.h"
#include "quantize/scheme/block_scales.h"
#include "quantize/simulate/quantized_values.h"

namespace circlet {
namespace {

// The scales are constants too, so lowering reads none of them.
Value blockwise_elements(Graph& graph, const Model& model, const Tensor& tensor, const BlockScales& blocks) {
  const auto reals = [&](const Tensor& source, const Shape& shape) {
    return constant(graph, model.data_of(source), source.type, shape, Element::Real);
  };
  const Shape column{blocks.count, 1};
  const Value scales = reals(*blocks.scales, column);
  const Value zero_points = blocks.zero_points != nullptr ? reals(*blocks.zero_points, column) : Value{};
  if (const auto packed = unpacked_blocks(model.data_of(tensor), tensor.type, tensor.shape, scales, zero_points)) {
    return *packed;
  }
  const Value codes = reals(tensor, {blocks.count, blocks.block});
  return reshape((zero_points ? codes - zero_points : codes) * scales, tensor.shape);
}

}  // namespace

Value stored_elements(Graph& graph, const Model& model, const Subgraph& subgraph, const Tensor& tensor) {
  if (tensor.has_block_scales()) {
    const std::optional<BlockScales> blocks = find_block_scales(model, subgraph, tensor);
    if (!blocks || tensor.sparsity)
      fail(Code::BadQuantization, "'{}' has blockwise scales that do not fit it", tensor.name);
    return blockwise_elements(graph, model, tensor, *blocks);
  }
  if (!tensor.sparsity && tensor.shape.size() > 1 && element_count(tensor.shape) > 0) {
    const ChannelQuantParams channels = tensor.quantized() ? channel_qparams(tensor) : ChannelQuantParams{};
    if (const auto reals = unpacked_constant(graph, model.data_of(tensor), tensor.type, tensor.shape, channels))
      return *reals;
  }
  const Shape shape = tensor.sparsity ? Shape{stored_element_count(*tensor.sparsity, tensor.shape)} : tensor.shape;
  const Value stored = constant(graph, model.data_of(tensor), tensor.type, shape, element_of(tensor));
  return tensor.quantized() ? reals_of(stored, tensor) : stored;
}

Value stored_complex(Graph& graph, const Model& model, const Tensor& tensor) {
  if (model.data_of(tensor).empty() || tensor.is_variable) return zeros(graph, shape_with_parts(tensor.shape));
  Shape pairs = tensor.shape;
  pairs.push_back(2);
  return complex_from_pairs(constant(graph, model.data_of(tensor), part_type(tensor.type), pairs, Element::Real));
}

Value expand_stored(const Tensor& tensor, Value elements) {
  if (!tensor.sparsity) return elements;
  if (!elements.is_constant()) {
    // Blocks list some zeros too. Those get no gradient, and so stay zero like the ones left out.
    Value initial = elements;
    while (!initial.is_constant()) initial = initial.input(0);
    elements = elements * binary(kernels::Binary::NotEqual, initial, scalar(initial, 0));
  }
  const Value positions = constant(*elements.graph, stored_positions(*tensor.sparsity, tensor.shape), elements.shape());
  return scatter_add(elements, positions, {.rows = element_count(tensor.shape), .picks = elements.count()},
                     tensor.shape);
}

Tensor trained_part(Tensor tensor, const std::optional<UnitRange>& units) {
  if (!units) return tensor;
  if (tensor.has_block_scales() &&
      (units->axis != 0 || dense_strides(tensor.shape)[0] % tensor.quantization->block != 0)) {
    fail(Code::BadSelector, "'{}' has blocks that span its units, so it cannot train in halves", tensor.name);
  }
  if (tensor.quantized() && !qparams_of(tensor) && channel_axis(tensor) == units->axis) {
    const Index each = scales_per_channel(tensor);
    set_qparams(tensor, std::span<const QuantParams>(channel_qparams(tensor).qparams_list)
                            .subspan(units->first * each, units->count * each));
  }
  tensor.shape[units->axis] = units->count;
  return tensor;
}

std::optional<Bytes> encode_stored(const Tensor& tensor, std::vector<float> elements) {
  std::vector<std::byte> bytes;
  if (tensor.type != TensorType::Float32) {
    bytes.resize(elements.size() * bits_per_element(tensor.type) / 8);
    encode(tensor.type, elements, bytes.data());
    decode(tensor.type, bytes.data(), std::span(elements));
  }
  if (!std::ranges::all_of(elements, [](float value) { return std::isfinite(value); })) return std::nullopt;
  return tensor.type == TensorType::Float32 ? Bytes(std::move(elements)) : Bytes(std::move(bytes));
}

Bytes replace_units(const Model& model, const Tensor& tensor, const UnitRange& units, const Bytes& part) {
  const std::span<const std::byte> stored = model.data_of(tensor).span();
  std::vector<std::byte> bytes(stored.begin(), stored.end());
  // Counted in bits, the low ones of a byte first.
  const int bits = bits_per_element(tensor.type);
  const Index unit = dense_strides(tensor.shape)[units.axis] * bits;
  const Index length = units.count * unit;
  const Index runs = element_count(std::span(tensor.shape).first(units.axis));
  for (Index run = 0; run < runs; ++run) {
    Index from = run * length, to = (run * tensor.shape[units.axis] + units.first) * unit;
    if (unit % 8 == 0) {
      std::copy_n(part.data() + from / 8, length / 8, bytes.data() + to / 8);
      continue;
    }
    const auto mask = static_cast<std::byte>((1 << bits) - 1);
    for (const Index end = from + length; from < end; from += bits, to += bits) {
      const std::byte code = part.data()[from / 8] >> from % 8 & mask;
      bytes[to / 8] = (bytes[to / 8] & ~(mask << to % 8)) | code << to % 8;
    }
  }
  return Bytes(std::move(bytes));
}

}  // namespace circlet
