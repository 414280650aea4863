#include "edit/points_head.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "base/one_of.h"
#include "edit/fresh_values.h"
#include "edit/new_head.h"
#include "edit/operands.h"
#include "edit/shape_mending.h"
#include "edit/tail.h"
#include "quantize/simulate/normalize.h"

namespace circlet {
namespace {

bool is_points_layer(const Model& model, const Entry& entry, const Tail& tail) {
  if (tail.source < 0 || tail.ending >= 0) return false;
  const Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Operator& layer = subgraph.operators[tail.source];
  const Shape& results = subgraph.tensors[layer.outputs[0]].shape;
  const auto only_passes_on = [&](int op) {
    return is_one_of(model.type_of(subgraph.operators[op]), {"DEQUANTIZE", "QUANTIZE", "RESHAPE", "SQUEEZE"});
  };
  return is_one_of(model.type_of(layer), {"CONV_2D", "FULLY_CONNECTED"}) && results.size() > 1 &&
         element_count(results) == results.front() * results.back() &&
         std::ranges::all_of(tail.between, only_passes_on);
}

// Small enough to leave every point near its bias, and not 0, so that the layers ahead get a gradient at once.
std::vector<float> faint_weights(Index units, Index fan_in, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<float> weights(units * fan_in);
  for (float& weight : weights) {
    weight = static_cast<float>(draw_signed_fraction(random) / 10 / std::sqrt(fan_in));
  }
  return weights;
}

}  // namespace

void replace_points_head(Model& model, const Entry& entry, const PointsHead& head, std::uint64_t seed) {
  const Tail tail = read_tail(model, entry);
  if (!is_points_layer(model, entry, tail)) {
    fail(Code::NoHead,
         "expected the keypoints in '{}' to come straight from a dense or convolution layer, found {}. "
         "If the model is a detector, give its @anchors, and it takes the objects' boxes",
         entry.outputs[0].name, tail.source < 0 ? "none" : "other operators behind it");
  }
  declare_signed_weights(model);
  Subgraph& subgraph = model.subgraphs[entry.subgraph];
  const Operator& layer = subgraph.operators[tail.source];
  Shape weights = subgraph.tensors[layer.inputs[1]].shape;
  const Index units = head.keypoints * head.numbers, fan_in = element_count(weights) / weights[0];
  const Index old_points = std::exchange(weights[0], units) / head.numbers;
  set_constant_operand(model, entry.subgraph, tail.source, 1, weights, faint_weights(units, fan_in, seed));
  if (has_bias(layer)) {
    std::vector<float> bias(units);
    for (Index first = 0; first < units; first += head.numbers) {
      bias[first] = static_cast<float>(head.width) / 2;
      bias[first + 1] = static_cast<float>(head.height) / 2;
    }
    set_constant_operand(model, entry.subgraph, tail.source, 2, {units}, std::move(bias));
  }

  const auto side = static_cast<float>(std::max(head.width, head.height));
  std::vector<int> operators = tail.between;
  operators.push_back(tail.source);
  for (const int op : operators) {
    const int result = subgraph.operators[op].outputs[0];
    Shape shape = subgraph.tensors[result].shape;
    const auto behind_batch = shape.begin() + (shape.size() > 1 ? 1 : 0);
    auto axis = std::find(behind_batch, shape.end(), old_points * head.numbers);
    if (axis == shape.end()) axis = std::find(behind_batch, shape.end(), old_points);
    if (axis == shape.end())
      fail(Code::NoHead, "no axis of {} holds the keypoints", operator_label(model, entry.subgraph, op));
    *axis = *axis / old_points * head.keypoints;
    if (model.type_of(subgraph.operators[op]) == "RESHAPE") {
      set_reshaped_size(model, entry.subgraph, op, static_cast<int>(axis - shape.begin()), *axis);
    }
    reshape_tensor(subgraph.tensors[result], shape);
    set_range(subgraph.tensors[result], {-side / 8, side * 9 / 8});
  }
  redeclare_unsigned(model);
}

}  // namespace circlet
