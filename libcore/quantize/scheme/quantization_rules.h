// What TFLite's quantization specification demands of each operator's scales.
#pragma once

#include <optional>
#include <string_view>

#include "graph/input_set.h"
#include "model/grid.h"

namespace circlet {

// A layer whose bias has the scale of its input times that of its weights, which are input 1.
struct WeightedLayer {
  std::string_view type;
  int input = 0;
  int bias = 2;
  int channel_axis = 0;  // of the weights, where each output channel has a scale
};
// Null for any other operator.
const WeightedLayer* weighted_layer(std::string_view type);

// The grids of a bias of this type, one for each of the weights'.
std::vector<Grid> bias_grids(float input_scale, std::span<const float> weight_scales, TensorType type);

// The output's grid, where the operator allows only one.
std::optional<Grid> fixed_grid(std::string_view type, TensorType output);

// Converters drop a fused RELU or RELU6 whose work the output's range does by saturating. These are the operators that
// compute values of either sign and could fuse one, but have none.
bool may_have_dropped_clamp(const Model& model, const Operator& op);
// The ends of such an operator's grid that stand in for the clamp: none, the low one, or both for a RELU6.
kernels::Clamp dropped_clamp(const Grid& grid);
// Fuses it again, and says whether there was one.
bool restore_dropped_clamp(const Model& model, const Subgraph& subgraph, Operator& op);

// An operator that works on codes without rescaling them, so that these inputs share the grid of its outputs.
struct Tie {
  std::string_view type;
  InputSet inputs{0};
  bool interpolates = false;  // between codes, so that its result needs rounding
};
// Null for any other operator.
const Tie* tie_of(std::string_view type, TensorType output);

}  // namespace circlet
