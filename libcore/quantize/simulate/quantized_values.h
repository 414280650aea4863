// How quantized tensors enter and leave an operator's float lowering, so that no operator has a second one.
#pragma once

#include "ops/operator.h"
#include "quantize/simulate/free_scales.h"

namespace circlet {

// Between a tensor's codes and the real numbers that they stand for. A plain integer stands for itself, and both
// results are Reals.
Value reals_of(Value codes, const Tensor& tensor);
Value codes_of(Value reals, const Tensor& tensor);

// A kernel that moves codes does not notice that its output's scale is another.
Value reinterpreted_as(const Tensor& output, Value value, const Tensor& input);

// A model's input, whose data comes as codes unless the tensor has a single scale.
Value quantized_input(Value staged, const Tensor& tensor);

// An operand as the operator's lowering takes it. Unless the operator is quantized, that is the value itself.
Value operand_for(const Op& op, int position, Value value);

// Rounds operators' results as the file stores them.
class ResultRounder {
 public:
  ResultRounder(Graph& graph, const FreeScales& scales);

  // The operator's nodes start at `first_node`.
  Value stored(const Op& op, TensorRef output, Value result, NodeId first_node) const;
  // The variable of [ranges, 2] with each free range's low and high end, if there is one.
  NodeId spans() const { return spans_.id; }
  // Another, for how far its values have gone lately.
  NodeId reaches() const { return reaches_.id; }

 private:
  const FreeScales& scales_;
  Value spans_, reaches_;
};

}  // namespace circlet
