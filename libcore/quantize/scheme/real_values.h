// Reads any constant as real numbers: floats of any width, and codes with a scale for the tensor, for each channel or
// for each block. Everything that reads a constant outside a graph goes through ConstantDecoder.
#pragma once

#include <span>
#include <vector>

#include "model/model.h"

namespace circlet {

// Decodes the values that a constant stores, in their stored order.
class ConstantDecoder {
 public:
  // Not for strings, complex numbers, block formats and compressed data.
  static bool can_read(const Tensor& tensor) { return is_numeric(tensor.type) && tensor.compression == 0; }

  // The model has passed check_structure(). Blockwise scales are other tensors, so they need the subgraph,
  // or with_block_scales().
  ConstantDecoder(const Model& model, const Subgraph* graph, const Tensor& tensor);

  // False if the tensor's quantization does not fit its shape. The values are then the stored codes.
  bool in_real_units() const { return in_real_units_; }
  Index count() const { return count_; }
  TensorType type() const { return type_; }
  bool is_sparse() const { return !positions_.empty(); }
  // Where a stored value lies in the dense tensor.
  Index position(Index stored) const { return is_sparse() ? positions_[stored] : stored; }

  // From the value `first` on, which starts a byte. Floats round a wide code before they scale it, as a graph's nodes
  // do; doubles do not.
  void read(Index first, std::span<float> out) const;
  void read(Index first, std::span<double> out) const;

 private:
  bool adopt_channel_scales(const Tensor& tensor);
  bool adopt_block_scales(const Model& model, const Subgraph* graph, const Tensor& tensor);
  const std::byte* bytes_at(Index first) const { return data_.data() + first * bits_per_element(type_) / 8; }
  template <class Real>
  void apply_scales(Index first, std::span<Real> codes) const;

  TensorType type_;
  Bytes data_;
  Index count_ = 0;
  std::vector<Index> positions_;  // if it is sparse

  std::vector<float> scales_;
  std::vector<Index> zero_points_;  // as many
  Index run_ = 1;                   // neighbouring elements that share a scale
  bool in_real_units_ = true;
};

// Walks those values in the order of their places in the dense tensor. A dense constant is decoded a chunk at a time.
// What a sparse one leaves out is zero, and is not visited.
class RealValues {
 public:
  static bool can_read(const Tensor& tensor) { return ConstantDecoder::can_read(tensor); }

  RealValues(const Model& model, const Subgraph& graph, const Tensor& tensor);

  bool in_real_units() const { return decoder_.in_real_units(); }

  bool done() const { return index_ == decoder_.count(); }
  Index position() const { return sparse_.empty() ? index_ : sparse_[index_].position; }
  double value() const { return sparse_.empty() ? chunk_[index_ % chunk_size] : sparse_[index_].value; }
  void advance() {
    if (++index_ % chunk_size == 0 && sparse_.empty()) load_chunk(index_);
  }

 private:
  static constexpr Index chunk_size = 4096;

  struct Placed {
    Index position = 0;
    double value = 0;
  };

  void load_chunk(Index first);

  ConstantDecoder decoder_;
  Index index_ = 0;
  std::vector<double> chunk_;
  std::vector<Placed> sparse_;
};

// All of a constant, with the zeros that a sparse one leaves out. Throws if it cannot be decoded.
std::vector<float> dense_reals(const Model& model, const Subgraph& subgraph, const Tensor& tensor);

// Its stored elements, in their order, exactly as a graph's nodes decode them. Throws if its scales do not fit it.
std::vector<float> real_elements(const Model& model, const Tensor& tensor);

}  // namespace circlet
