// The layers that hold most of a model's bytes, which are the ones to prune or to give fewer bits.
#pragma once

#include "model/model.h"

namespace circlet {

// A convolution that is not depthwise, or a dense layer, with 1,024 weights or more. Those are its input 1.
inline bool is_large_layer(const Model& model, const Subgraph& subgraph, const Operator& op) {
  constexpr Index least_weights = 1024;
  const std::string& type = model.type_of(op);
  return (type == "CONV_2D" || type == "FULLY_CONNECTED" || type == "TRANSPOSE_CONV") &&
         element_count(subgraph.tensors[op.inputs[1]].shape) >= least_weights;
}

}  // namespace circlet
