// Reads any constant as real numbers.
#pragma once

#include <vector>

#include "model/model.h"

namespace circlet {

// Walks the values that a constant stores, as real numbers, in the order of their places in the dense tensor. A dense
// constant is decoded a chunk at a time. What a sparse one leaves out is zero, and is not visited.
class RealValues {
 public:
  // Not for strings, complex numbers, block formats and compressed data.
  static bool can_read(const Tensor& tensor) { return is_numeric(tensor.type) && tensor.compression == 0; }

  // The model has passed check_structure(), and outlives this.
  RealValues(const Model& model, const Subgraph& graph, const Tensor& tensor);

  // False if the tensor's quantization does not fit its shape. The values are then the stored codes.
  bool in_real_units() const { return in_real_units_; }

  bool done() const { return index_ == count_; }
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

  bool adopt_channel_scales(const Quantization& quantization);
  bool adopt_block_scales(const Model& model, const Subgraph& graph, const Options& blocks);
  void load_sparse(const Sparsity& sparsity);
  void load_chunk(Index first);
  void decode_chunk(Index first);
  double real(double code, Index position) const;

  const Tensor& tensor_;
  Bytes data_;
  Index count_ = 0;  // of stored values
  Index index_ = 0;
  std::vector<double> chunk_;
  std::vector<Placed> sparse_;

  std::vector<float> scales_;
  std::vector<Index> zero_points_;  // as many
  Index run_ = 1;                   // neighbouring elements that share a scale
  bool in_real_units_ = true;
};

}  // namespace circlet
