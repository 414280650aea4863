// Writes a float model of one input and one output, an operator at a time, each reading the one before.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/scaling.h"
#include "model/model.h"

namespace circlet {

// What follows a layer, which also decides how large its first weights are.
enum class LayerEnd { Relu, Linear, Output };

// Of a window or a stride.
struct RowsByColumns {
  Index rows = 1, columns = 1;
};

inline constexpr std::string_view new_input_name = "input";
inline constexpr Index most_new_weights = Index{1} << 26;

// Weights are drawn from the seed, and biases are 0. Throws at more than most_new_weights.
class NetworkBuilder {
 public:
  NetworkBuilder(const Shape& input, std::uint64_t seed);

  // Of the latest result.
  const Shape& shape() const { return graph().tensors[result_].shape; }
  Index parameters() const { return parameters_; }

  // These two apply a map for each element of `constant_shape`, with constants that do not train.
  void scale_input(const Scaling& scaling, const Shape& constant_shape);
  void scale_output(const Scaling& scaling);

  void reshape(const Shape& wanted);
  void move_channels_last();
  // Flattens first.
  void dense(const std::string& name, Index units, LayerEnd end);

  // These take [1,ROWS,COLUMNS,CHANNELS], and pad it so that only the stride shrinks it.
  void convolution(const std::string& name, Index channels, RowsByColumns window, RowsByColumns stride);
  void depthwise(const std::string& name, RowsByColumns window, RowsByColumns stride);
  void max_pool(const std::string& name, RowsByColumns window);
  void average_rows();

  void softmax();
  void logistic();

  Model finish(const std::string& output_name) &&;

 private:
  Subgraph& graph() { return model_.subgraphs[0]; }
  const Subgraph& graph() const { return model_.subgraphs[0]; }

  int add_tensor(const std::string& name, TensorType type, const Shape& size, Bytes data = {});
  int add_integers(const std::string& name, const Shape& values);
  std::vector<int> add_weights(const std::string& layer, const Shape& size, Index units, LayerEnd end);
  void add_operator(std::string_view type, const std::string& name, std::vector<int> constants, Options options,
                    const Shape& size);
  void add_arithmetic(std::string_view type, const std::string& name, const Shape& size, std::vector<float> operand);
  void pool(std::string_view type, const std::string& name, RowsByColumns window);
  Shape strided_shape(RowsByColumns stride, Index channels) const;

  Model model_;
  int result_ = 0;
  Index parameters_ = 0;
  std::uint64_t random_;
};

}  // namespace circlet
