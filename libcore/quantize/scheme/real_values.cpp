#include "quantize/scheme/real_values.h"

#include <algorithm>
#include <cstring>

#include "base/diagnostic.h"
#include "io/mapped_file.h"
#include "model/quant_params.h"
#include "model/sparse_layout.h"
#include "quantize/scheme/block_scales.h"

namespace circlet {
namespace {

template <class T>
void decode_through(TensorType type, const std::byte* from, std::span<double> out) {
  std::vector<T> values(out.size());
  decode(type, from, std::span(values));
  std::ranges::copy(values, out.begin());
}

// Keeps a pass over gigabytes of mapped weights from holding them all.
void release_pages_now_and_then(std::size_t bytes_read) {
  constexpr std::size_t interval = std::size_t{16} << 20;
  thread_local std::size_t since_release = 0;
  since_release += bytes_read;
  if (since_release < interval) return;
  since_release = 0;
  release_mapped_pages();
}

}  // namespace

ConstantDecoder::ConstantDecoder(const Model& model, const Subgraph* graph, const Tensor& tensor)
    : type_(tensor.type), data_(model.data_of(tensor)) {
  if (data_.empty()) return;
  if (tensor.quantization && is_integer(tensor.type)) {
    in_real_units_ =
        tensor.has_block_scales() ? adopt_block_scales(model, graph, tensor) : adopt_channel_scales(tensor);
  }
  if (tensor.sparsity) positions_ = stored_positions(*tensor.sparsity, tensor.shape);
  count_ = tensor.sparsity ? std::ssize(positions_) : element_count(tensor.shape);
}

bool ConstantDecoder::adopt_channel_scales(const Tensor& tensor) {
  const Quantization& quantization = *tensor.quantization;
  const Index count = std::ssize(quantization.scale);
  if (count == 0 || quantization.details.table == "MultiAxisQuantization") return quantization.details.table.empty();
  if (quantization.zero_point.size() > 1 && std::ssize(quantization.zero_point) != count) return false;
  if (count > 1) {
    const Shape& shape = tensor.shape;
    const int axis = channel_axis(tensor);
    if (axis < 0 || axis >= std::ssize(shape) || shape[axis] != count) return false;
    run_ = dense_strides(shape)[axis];
  }
  scales_ = quantization.scale;
  zero_points_ = quantization.zero_point;
  zero_points_.resize(count, zero_points_.empty() ? 0 : quantization.zero_point[0]);
  return true;
}

bool ConstantDecoder::adopt_block_scales(const Model& model, const Subgraph* graph, const Tensor& tensor) {
  if (tensor.quantization->block == 0 && (graph == nullptr || !find_block_scales(model, *graph, tensor))) return false;
  Quantization held = *(graph == nullptr ? tensor : with_block_scales(model, *graph, tensor)).quantization;
  scales_ = std::move(held.scale);
  zero_points_ = std::move(held.zero_point);
  run_ = held.block;
  return true;
}

template <class Real>
void ConstantDecoder::apply_scales(Index first, std::span<Real> codes) const {
  if (scales_.empty()) return;
  for (Index i = 0; i < std::ssize(codes); ++i) {
    const std::size_t group = scales_.size() == 1 ? 0 : position(first + i) / run_ % scales_.size();
    codes[i] = (codes[i] - static_cast<Real>(zero_points_[group])) * scales_[group];
  }
}

void ConstantDecoder::read(Index first, std::span<float> out) const {
  if (out.empty()) return;
  decode(type_, bytes_at(first), out);
  apply_scales(first, out);
}

void ConstantDecoder::read(Index first, std::span<double> out) const {
  if (out.empty()) return;
  if (type_ == TensorType::Float64) {
    std::memcpy(out.data(), bytes_at(first), out.size_bytes());
  } else if (is_float(type_) || type_ == TensorType::UInt64) {
    decode_through<float>(type_, bytes_at(first), out);
  } else {
    decode_through<std::int64_t>(type_, bytes_at(first), out);
  }
  apply_scales(first, out);
}

RealValues::RealValues(const Model& model, const Subgraph& graph, const Tensor& tensor)
    : decoder_(model, &graph, tensor) {
  if (!decoder_.is_sparse()) {
    load_chunk(0);
    return;
  }
  sparse_.reserve(decoder_.count());
  for (Index i = 0; i < decoder_.count(); ++i) {
    if (i % chunk_size == 0) load_chunk(i);
    sparse_.push_back({decoder_.position(i), chunk_[i % chunk_size]});
  }
  std::ranges::sort(sparse_, {}, &Placed::position);
}

void RealValues::load_chunk(Index first) {
  chunk_.resize(std::min(chunk_size, decoder_.count() - first));
  decoder_.read(first, std::span(chunk_));
  release_pages_now_and_then(chunk_.size() * bits_per_element(decoder_.type()) / 8);
}

std::vector<float> dense_reals(const Model& model, const Subgraph& subgraph, const Tensor& tensor) {
  const auto refuse = [&] {
    fail(Code::NoFloatForm, "cannot decode the {} constant '{}'; expected plain numbers, or codes with their scales",
         to_string(tensor.type), tensor.name);
  };
  if (!RealValues::can_read(tensor)) refuse();
  RealValues stored(model, subgraph, tensor);
  if (!stored.in_real_units()) refuse();
  std::vector<float> values(element_count(tensor.shape));
  for (; !stored.done(); stored.advance()) values[stored.position()] = static_cast<float>(stored.value());
  return values;
}

std::vector<float> real_elements(const Model& model, const Tensor& tensor) {
  const ConstantDecoder decoder(model, nullptr, tensor);
  if (!decoder.in_real_units()) {
    fail(Code::BadQuantization, "'{}' has scales that do not fit its shape, {}", tensor.name, to_string(tensor.shape));
  }
  std::vector<float> values(decoder.count());
  decoder.read(0, std::span(values));
  return values;
}

}  // namespace circlet
