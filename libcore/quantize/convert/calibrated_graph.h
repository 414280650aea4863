// What calibration found out about a float model.
#pragma once

#include <span>
#include <vector>

#include "kernels/rounding.h"
#include "model/model.h"
#include "ops/operator.h"
#include "quantize/convert/conversion.h"

namespace circlet {

// A float subgraph, with the values that its tensors take.
class CalibratedGraph {
 public:
  // `seen` is by tensor, and empty for those that calibration did not reach. The model outlives this.
  CalibratedGraph(const Model& whole, int index, std::vector<kernels::Extremes> seen,
                  Precision target = Precision::Int8);

  const Model& model;
  const Subgraph& subgraph;
  const Precision precision;  // that it is to get; one with integer activations

  TensorType activation_type() const { return precision == Precision::Int16 ? TensorType::Int16 : TensorType::Int8; }
  TensorType bias_type() const { return precision == Precision::Int16 ? TensorType::Int64 : TensorType::Int32; }
  TensorType weights_type(const Operator& layer) const;
  const std::optional<IntegerKernel>& kernel_of(const Operator& op) const {
    return facts_of(op).kernel_for(activation_type());
  }

  // Stored, or decoded from what is stored as float16 or sparse.
  bool is_constant(int tensor) const;
  const Tensor& stored(int tensor) const { return subgraph.tensors[sources_[tensor]]; }
  int source_of(int tensor) const { return sources_[tensor]; }
  bool only_decodes(const Operator& op) const;
  const QuantizationFacts& facts_of(const Operator& op) const { return quantization_facts(model, op); }
  std::vector<float> values_of(int constant) const;

  // Of a constant too.
  const kernels::Extremes& range_of(int tensor) const { return ranges_[tensor]; }
  void set_range(int tensor, kernels::Extremes range) { ranges_[tensor] = range; }

  bool is_real(int tensor) const { return tensor >= 0 && subgraph.tensors[tensor].type == TensorType::Float32; }
  std::vector<int> reals_among(std::span<const int> tensors) const;

 private:
  std::vector<int> sources_;
  std::vector<kernels::Extremes> ranges_;
};

}  // namespace circlet
