// Which of a quantized model's scales may change in training.
#pragma once

#include <span>
#include <vector>

#include "model/quant_params.h"
#include "select/entry.h"
#include "select/parameters.h"

namespace circlet {

// Activations that share one range of real numbers, which training may move.
struct FreeRange {
  std::vector<int> tensors;
  QuantParams initial;
  kernels::Clamp bounds;   // that it never passes, since they stand in for an activation function
  bool is_hidden = false;  // further layers read it
};

// All of the entry's subgraph. Any other scale stays as it is.
struct FreeScales {
  static constexpr int fixed = -1;

  int subgraph = 0;
  std::vector<FreeRange> ranges;
  std::vector<int> range_by_tensor;  // an index into `ranges`, or `fixed`
  std::vector<bool> is_free_constant;

  int range_of(TensorRef ref) const {
    return ref.subgraph == subgraph && !range_by_tensor.empty() ? range_by_tensor[ref.tensor] : fixed;
  }
  // Its scales may follow its values.
  bool frees_constant(TensorRef ref) const {
    return ref.subgraph == subgraph && !is_free_constant.empty() && is_free_constant[ref.tensor];
  }
};

FreeScales find_free_scales(const Model& model, const Entry& entry, std::span<const TensorRef> trained);

}  // namespace circlet
