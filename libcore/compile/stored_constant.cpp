#include "compile/stored_constant.h"

#include <algorithm>
#include <cmath>

#include "graph/sparse_layout.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"

namespace circlet {

Value stored_elements(Graph& graph, const Model& model, const Tensor& tensor) {
  const Shape shape = tensor.sparsity ? Shape{stored_element_count(*tensor.sparsity, tensor.shape)} : tensor.shape;
  return constant(graph, model.data_of(tensor), tensor.type, shape, element_of(tensor.type));
}

Value expand_stored(const Tensor& tensor, Value elements) {
  if (!tensor.sparsity) return elements;
  if (!elements.is_constant()) {
    // Blocks list some zeros too. Those get no gradient, and so stay zero like the ones left out.
    const Value initial = elements.input(0);
    elements = elements * binary(kernels::Binary::NotEqual, initial, scalar(initial, 0));
  }
  const Value positions = constant(*elements.graph, stored_positions(*tensor.sparsity, tensor.shape), elements.shape());
  return scatter_add(elements, positions, {.rows = element_count(tensor.shape), .picks = elements.count()},
                     tensor.shape);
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
  const Index unit_bytes = dense_strides(tensor.shape)[units.axis] * bits_per_element(tensor.type) / 8;
  const Index run_bytes = units.count * unit_bytes;
  for (Index run = 0; run * run_bytes < std::ssize(part); ++run) {
    const Index first = run * tensor.shape[units.axis] + units.first;
    std::copy_n(part.data() + run * run_bytes, run_bytes, bytes.data() + first * unit_bytes);
  }
  return Bytes(std::move(bytes));
}

}  // namespace circlet
