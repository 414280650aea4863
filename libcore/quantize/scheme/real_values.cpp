#include "quantize/scheme/real_values.h"

#include <algorithm>
#include <cstring>

#include "io/mapped_file.h"
#include "model/grid.h"
#include "model/sparse_layout.h"

namespace circlet {
namespace {

template <class T>
void decode_through(TensorType type, const std::byte* from, std::vector<double>& out) {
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

RealValues::RealValues(const Model& model, const Subgraph& graph, const Tensor& tensor)
    : tensor_(tensor), data_(model.data_of(tensor)) {
  if (data_.empty()) return;
  if (tensor.quantization && is_integer(tensor.type)) {
    const Quantization& quantization = *tensor.quantization;
    in_real_units_ = quantization.details.table == "BlockwiseQuantization"
                         ? adopt_block_scales(model, graph, quantization.details)
                         : adopt_channel_scales(quantization);
  }
  if (tensor.sparsity) {
    load_sparse(*tensor.sparsity);
  } else {
    count_ = element_count(tensor.shape);
    load_chunk(0);
  }
}

bool RealValues::adopt_channel_scales(const Quantization& quantization) {
  const Index count = std::ssize(quantization.scale);
  if (count == 0 || quantization.details.table == "MultiAxisQuantization") return quantization.details.table.empty();
  if (quantization.zero_point.size() > 1 && std::ssize(quantization.zero_point) != count) return false;
  if (count > 1) {
    const Shape& shape = tensor_.shape;
    const int axis = channel_axis(tensor_);
    if (axis < 0 || axis >= std::ssize(shape) || shape[axis] != count) return false;
    run_ = dense_strides(shape)[axis];
  }
  scales_ = quantization.scale;
  zero_points_ = quantization.zero_point;
  zero_points_.resize(count, zero_points_.empty() ? 0 : quantization.zero_point[0]);
  return true;
}

bool RealValues::adopt_block_scales(const Model& model, const Subgraph& graph, const Options& blocks) {
  const Index block = blocks.integer("block_size"), elements = element_count(tensor_.shape);
  if (block <= 0 || elements % block != 0) return false;
  // Only blocks that are runs along the last axis are decoded.
  const Shape block_shape = blocks.integers("block_shape");
  if (!block_shape.empty() && (block_shape.back() != block || element_count(block_shape) != block)) return false;
  const auto read = [&](Index index, auto& values) {
    const Tensor& source = graph.tensors[index];
    const Bytes data = model.data_of(source);
    if (!can_read(source) || source.sparsity || data.empty() || element_count(source.shape) != elements / block) {
      return false;
    }
    values.resize(elements / block);
    decode(source.type, data.data(), std::span(values));
    return true;
  };
  const Index zero_points = blocks.integer("zero_points");
  if (zero_points >= 0 && !read(zero_points, zero_points_)) return false;
  if (!read(blocks.integer("scales"), scales_)) return false;
  zero_points_.resize(scales_.size());
  run_ = block;
  return true;
}

void RealValues::load_sparse(const Sparsity& sparsity) {
  const std::vector<Index> positions = stored_positions(sparsity, tensor_.shape);
  count_ = std::ssize(positions);
  sparse_.reserve(count_);
  for (Index i = 0; i < count_; ++i) {
    if (i % chunk_size == 0) decode_chunk(i);
    sparse_.push_back({positions[i], real(chunk_[i % chunk_size], positions[i])});
  }
  std::ranges::sort(sparse_, {}, &Placed::position);
}

void RealValues::load_chunk(Index first) {
  decode_chunk(first);
  for (Index i = 0; i < std::ssize(chunk_); ++i) chunk_[i] = real(chunk_[i], first + i);
}

void RealValues::decode_chunk(Index first) {
  const TensorType type = tensor_.type;
  const std::byte* from = data_.data() + first * bits_per_element(type) / 8;
  chunk_.resize(std::min(chunk_size, count_ - first));
  if (chunk_.empty()) return;
  if (type == TensorType::Float64) {
    std::memcpy(chunk_.data(), from, chunk_.size() * sizeof(double));
  } else if (is_float(type) || type == TensorType::UInt64) {
    decode_through<float>(type, from, chunk_);
  } else {
    decode_through<std::int64_t>(type, from, chunk_);
  }
  release_pages_now_and_then(chunk_.size() * bits_per_element(type) / 8);
}

double RealValues::real(double code, Index position) const {
  if (scales_.empty()) return code;
  const std::size_t group = scales_.size() == 1 ? 0 : position / run_ % scales_.size();
  return (code - static_cast<double>(zero_points_[group])) * scales_[group];
}

}  // namespace circlet
