#include "quantize/int8_grids.h"

#include <algorithm>
#include <cmath>

#include "graph/disjoint_sets.h"
#include "graph/one_of.h"
#include "primitives/rounding.h"
#include "quantize/rewriting.h"

namespace circlet {
namespace {

// Values that are all zero say nothing of their size.
Grid int8_grid(kernels::Extremes values, bool symmetric) {
  const CodeRange codes = symmetric ? code_range(TensorType::Int8).narrow() : code_range(TensorType::Int8);
  return grid_covering(values, codes, symmetric).value_or(Grid{1.0F / 127, 0, codes});
}

// Groups of tensors that share a grid. A group's facts are those of its root.
class GridGroups {
 public:
  explicit GridGroups(const CalibratedGraph& graph) : graph_(graph), tied_(graph.subgraph.tensors.size()) {
    for (int tensor = 0; tensor < std::ssize(graph.subgraph.tensors); ++tensor) {
      groups_.push_back({graph.range_of(tensor)});
    }
  }

  Grid grid_for(int tensor) {
    const Group& group = group_of(tensor);
    if (group.fixed) return *group.fixed;
    Grid grid = int8_grid(group.range, false);
    grid.scale = std::max(grid.scale, group.least_scale);
    return grid;
  }

  void apply_rules(const Operator& op) {
    const std::string& type = graph_.model.type_of(op);
    if (tie_of(type, TensorType::Int8) != nullptr) return tie(op);
    if (const std::optional<Grid> fixed = fixed_grid(type, TensorType::Int8)) group_of(op.outputs[0]).fixed = fixed;
  }

  // Kernels rescale in fixed point, and refuse a result that is far finer than what it is made from.
  void bound_rescaling(const Operator& op) {
    constexpr float most_ratio = 128;
    const std::string& type = graph_.model.type_of(op);
    const auto scale = [&](int position) { return grid_for(op.inputs[position]).scale; };
    float made_from = 0;
    if (const WeightedLayer* layer = weighted_layer(type)) {
      made_from = scale(layer->input) * int8_grid(graph_.range_of(op.inputs[1]), true).scale;
    } else if (is_one_of(type, {"BATCH_MATMUL", "MUL"})) {
      made_from = scale(0) * scale(1);
    } else if (is_one_of(type, {"ADD", "SUB"})) {
      made_from = std::max(scale(0), scale(1));
    }
    float& least = group_of(op.outputs[0]).least_scale;
    least = std::max(least, made_from / most_ratio);
  }

 private:
  struct Group {
    kernels::Extremes range;
    std::optional<Grid> fixed;
    float least_scale = 0;
  };

  // Constants, and inputs whose fixed grid the others do not have, stay out: they are converted to the group's grid.
  void tie(const Operator& op) {
    const std::vector<int> inputs = graph_.reals_among(op.inputs);
    const int result = op.outputs[0];
    for (const int output : op.outputs) join(result, output);
    const std::optional<Grid> fixed = group_of(inputs.at(0)).fixed;
    if (fixed && std::ranges::all_of(inputs, [&](int input) { return group_of(input).fixed == fixed; })) {
      group_of(result).fixed = fixed;
      return;
    }
    for (const int input : inputs) {
      group_of(result).range.include(graph_.range_of(input));
      if (!graph_.is_constant(input) && !group_of(input).fixed) join(result, input);
    }
  }

  Group& group_of(int tensor) { return groups_[tied_.root_of(tensor)]; }
  void join(int a, int b) {
    group_of(a).range.include(group_of(b).range);
    tied_.join(a, b);
  }

  const CalibratedGraph& graph_;
  DisjointSets tied_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Grid> choose_tensor_grids(const CalibratedGraph& graph, std::span<const OperatorChoice> choices) {
  GridGroups groups(graph);
  for (const auto step : {&GridGroups::apply_rules, &GridGroups::bound_rescaling}) {
    for (std::size_t op = 0; op < choices.size(); ++op) {
      if (choices[op].is_int8) (groups.*step)(graph.subgraph.operators[op]);
    }
  }
  std::vector<Grid> grids(graph.subgraph.tensors.size());
  for (int tensor = 0; tensor < std::ssize(grids); ++tensor) grids[tensor] = groups.grid_for(tensor);
  return grids;
}

std::vector<Grid> choose_weight_grids(std::span<const float> weights, const Shape& shape, std::optional<int> axis,
                                      std::span<const float> bias, float input_scale) {
  const Grid whole = int8_grid(kernels::extremes_of(std::ssize(weights), weights.data()), true);
  std::vector<Grid> grids{whole};
  if (axis) {
    const Grid unfitted{whole.scale, 0, code_range(TensorType::Int8)};
    grids = grids_for_weights(weights, {std::vector(shape[*axis], unfitted), dense_strides(shape)[*axis]}, true);
  }
  // A dead channel's scale would otherwise give its kernel a multiplier too small to represent.
  for (Grid& grid : grids) grid.scale = std::max(grid.scale, std::ldexp(whole.scale, -16));
  const float largest_bias = std::ldexp(input_scale, 30);  // for a weight scale of 1
  for (std::size_t unit = 0; unit < bias.size(); ++unit) {
    float& scale = grids[unit % grids.size()].scale;
    scale = std::max(scale, std::abs(bias[unit]) / largest_bias);
  }
  return grids;
}

}  // namespace circlet
