#include "quantize/simulate/stored_constant.h"

#include <algorithm>
#include <cmath>

#include "model/sparse_layout.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/packing.h"
#include "quantize/simulate/quantized_values.h"

namespace circlet {

Value stored_elements(Graph& graph, const Model& model, const Tensor& tensor) {
  if (!tensor.sparsity && tensor.shape.size() > 1 && element_count(tensor.shape) > 0) {
    const ChannelQuantParams channels = tensor.quantized() ? channel_qparams(tensor) : ChannelQuantParams{};
    if (const auto reals = unpacked_constant(graph, model.data_of(tensor), tensor.type, tensor.shape, channels))
      return *reals;
  }
  const Shape shape = tensor.sparsity ? Shape{stored_element_count(*tensor.sparsity, tensor.shape)} : tensor.shape;
  const Value stored = constant(graph, model.data_of(tensor), tensor.type, shape, element_of(tensor));
  return tensor.quantized() ? reals_of(stored, tensor) : stored;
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
  if (tensor.quantized() && !qparams_of(tensor) && channel_axis(tensor) == units->axis) {
    set_qparams(tensor,
                std::span<const QuantParams>(channel_qparams(tensor).qparams_list).subspan(units->first, units->count));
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
  // Counted in halves of a byte, the low one first, since that is what the narrowest type takes.
  const Index unit = dense_strides(tensor.shape)[units.axis] * bits_per_element(tensor.type) / 4;
  const Index length = units.count * unit;
  const Index runs = element_count(std::span(tensor.shape).first(units.axis));
  for (Index run = 0; run < runs; ++run) {
    Index from = run * length, to = (run * tensor.shape[units.axis] + units.first) * unit;
    if (unit % 2 == 0) {
      std::copy_n(part.data() + from / 2, length / 2, bytes.data() + to / 2);
      continue;
    }
    for (const Index end = from + length; from < end; ++from, ++to) {
      const std::byte half = part.data()[from / 2] >> from % 2 * 4 & std::byte{15};
      bytes[to / 2] = (bytes[to / 2] & ~(std::byte{15} << to % 2 * 4)) | half << to % 2 * 4;
    }
  }
  return Bytes(std::move(bytes));
}

}  // namespace circlet
