// An operator case as a model with data, for one way of feeding its operands.
#pragma once

#include <random>

#include "support/operator_case.h"
#include "support/run_model.h"

namespace circlet::test {

// An activation is an input plus a trained constant of zeros, whose gradient is the sum of the activation's.
enum class Feed { Input, Constant, Parameter, Activation };
using Feeds = std::vector<Feed>;  // by operand

// One operand fed in one way and the rest in another, as far as each can be.
Feeds feeds_with(const OperatorCase& test, std::size_t chosen, Feed one, Feed rest);

class Trial {
 public:
  Trial(const OperatorCase& test, const Feeds& feeds, int samples);

  const Model& model() const { return model_; }
  const Samples& inputs() const { return inputs_; }

  // By the oracle, or as listed.
  Samples expected_outputs() const;
  Samples run(const Strategy& strategy) const { return run_forward(model_, inputs_, strategy); }

  // The gradient of the outputs' sum, weighted by `weights`, for each trained operand.
  NdArrays gradients(const Samples& outputs, const Samples& weights, const Strategy& strategy) const;
  const std::vector<int>& trained_operands() const { return trained_operands_; }
  const std::vector<TensorRef>& trained() const { return trained_; }

  // The outputs after an operand has moved by step * direction in every sample: the oracle's, or else circlet's.
  Samples outputs_after_move(int operand, const NdArray& direction, double step) const;

  bool has_float_output(int position) const;

 private:
  void build();
  int add_operand(ModelBuilder& builder, int position);

  const OperatorCase& test_;
  Feeds feeds_;
  Samples operands_;
  Model model_;
  Samples inputs_;
  std::vector<int> trained_operands_;
  std::vector<TensorRef> trained_;
};

// Uniform, and exact as floats.
NdArray draw(const Shape& shape, double low, double high, std::mt19937& random);

}  // namespace circlet::test
