#include "select/causal_mask.h"

#include <algorithm>
#include <set>

namespace circlet {
namespace {

// By its first matrix. A sliding window also closes places before the diagonal, so only the nearest one is looked at.
bool is_causal_matrix(const Bytes& bytes, TensorType type, Index positions) {
  const Index row_bytes = positions * bits_per_element(type) / 8;
  std::vector<float> row(positions);
  float closed = 0;
  for (Index position = 0; position < positions; ++position) {
    decode(type, bytes.data() + position * row_bytes, std::span(row));
    if (position == 0) closed = row.back();
    if (row[position] == closed || (position > 0 && row[position - 1] == closed)) return false;
    if (std::count(row.begin() + position + 1, row.end(), closed) != positions - position - 1) return false;
  }
  return true;
}

}  // namespace

bool has_causal_mask(const Model& model, Index positions) {
  std::set<std::uint32_t> tried;
  for (const Subgraph& subgraph : model.subgraphs) {
    for (const Tensor& tensor : subgraph.tensors) {
      const Shape& shape = tensor.shape;
      if (shape.size() < 2 || shape.back() != positions || shape[shape.size() - 2] != positions) continue;
      if (tensor.sparsity || tensor.compression != 0) continue;
      if (tensor.type != TensorType::Bool && !is_numeric(tensor.type)) continue;
      const Bytes bytes = model.data_of(tensor);
      const int width = bits_per_element(tensor.type) / 8;
      if (width == 0 || std::ssize(bytes.span()) / width / positions < positions) continue;
      if (tried.insert(tensor.buffer).second && is_causal_matrix(bytes, tensor.type, positions)) return true;
    }
  }
  return false;
}

}  // namespace circlet
