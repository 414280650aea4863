// Builds a model in code:
//   ModelBuilder net;
//   const int x = net.input({1, 2});
//   net.output(net.op("ADD", {x, net.constant({{2}, {3, 4}})}, {"AddOptions", {{"fused_activation_function", 1}}}));
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.h"
#include "support/nd_array.h"

namespace circlet::test {

// Without a type, an output has that of its operator's first input. Without a shape, it has the one that the
// operator's configure check gives; if that fails, running the model reports why.
struct OutputSpec {
  std::optional<TensorType> type;
  std::optional<Shape> shape;
  std::optional<Quantization> quantization;
};

// A custom operator that circlet knows goes by its code. Its options become a FlexBuffer, or int32 members in their
// order if the table is "struct".
// Tensors are known by their numbers in the current subgraph, and -1 is an absent operand.
class ModelBuilder {
 public:
  int input(const Shape& shape, TensorType type = TensorType::Float32);
  // A complex one is given as pairs, along a last axis.
  int constant(const NdArray& array, TensorType type = TensorType::Float32);
  // An INT32 vector: axes, or a shape.
  int indexes(const Shape& values);
  int variable(const Shape& shape, TensorType type = TensorType::Float32);
  void output(int tensor) { subgraph().outputs.push_back(tensor); }

  int op(const std::string& type, const std::vector<int>& inputs, const Options& options = {},
         const OutputSpec& result = {});
  std::vector<int> op_with_outputs(const std::string& type, const std::vector<int>& inputs, const Options& options,
                                   const std::vector<OutputSpec>& results);

  // Calls build() with a new subgraph as the current one, and returns its number.
  int add_subgraph(const std::function<void()>& build);

  Tensor& tensor(int index) { return subgraph().tensors.at(index); }
  Subgraph& subgraph() { return model_.subgraphs[current_]; }
  Model& model() { return model_; }

 private:
  int add_tensor(Tensor added);
  std::uint32_t code_of(const std::string& type);
  void infer_last_shapes();

  Model model_{.subgraphs = std::vector<Subgraph>(1), .buffers = std::vector<Buffer>(1)};
  int current_ = 0;
};

}  // namespace circlet::test
