// What `export` can turn a model into, and how.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.h"
#include "model/tensor_type.h"

namespace circlet {

enum class Precision { Int8, Int16, Int4, Int8Weights, Int4Weights, Float16, Float32 };

inline std::string_view to_string(Precision precision) {
  constexpr std::string_view names[] = {"int8", "int16", "int4", "int8-weights", "int4-weights", "float16", "float32"};
  return names[static_cast<std::size_t>(precision)];
}

inline bool has_integer_activations(Precision precision) {
  return precision == Precision::Int8 || precision == Precision::Int16 || precision == Precision::Int4;
}
inline bool has_only_integer_weights(Precision precision) {
  return precision == Precision::Int8Weights || precision == Precision::Int4Weights;
}
// Of the large layers, in either of those.
inline int weight_bits(Precision precision) {
  return precision == Precision::Int4 || precision == Precision::Int4Weights ? 4 : 8;
}

// The share of an output by which one operator may move it.
inline constexpr double default_int8_tolerance = 0.05;

// How far a stage of a long job has come. Throwing from it gives up.
using StageProgress = std::function<void(std::string_view stage, Index done, Index total)>;

struct Conversion {
  Precision precision = Precision::Int8;
  double tolerance = default_int8_tolerance;
  TensorType io = TensorType::Float32;  // of the inputs and outputs
  std::optional<Index> block;           // weights of a row that share a scale
  std::vector<std::string> keep_float;  // selectors of operators
  bool recovers = false;
  StageProgress progress = [](std::string_view, Index, Index) {};
};

}  // namespace circlet
