#include "compile/keypoints.h"

#include "data/files/labelling.h"
#include "data/files/port_files.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/slot_names.h"
#include "primitives/unary.h"

namespace circlet {

std::optional<int> find_points_output(std::span<const Port> outputs, Index keypoints, Index samples_per_run) {
  const Index points = keypoints * samples_per_run;
  for (int output = 0; points > 0 && output < std::ssize(outputs); ++output) {
    const Index count = element_count(outputs[output].shape);
    if (outputs[output].takes_reals() && (count == 2 * points || count == 3 * points)) return output;
  }
  return std::nullopt;
}

int require_points_output(std::span<const Port> outputs, Index keypoints, Index samples_per_run) {
  if (const std::optional<int> output = find_points_output(outputs, keypoints, samples_per_run)) return *output;
  fail(Code::BadData,
       "the data has {} keypoints: expected an output of {} or {} numbers, found {}; train with @new_head to get "
       "one. If the model is a detector, give its @anchors, and it takes the objects' boxes",
       keypoints, 2 * keypoints, 3 * keypoints, describe_ports(outputs));
}

Objective keypoint_objective(Value output, Index keypoints, const ImageLayout& input, Index samples_per_run) {
  constexpr double rounded_within = 0.002;
  Graph& graph = *output.graph;
  graph.work_on({output.node().place.subgraph}, false);
  const Index rows = samples_per_run, numbers = output.count() / rows / keypoints;
  const std::vector<float> pixel{1 / static_cast<float>(input.width), 1 / static_cast<float>(input.height)};
  const Value found = slice(reshape(output, {rows, keypoints, numbers}), 2, 0, 2) * constant(graph, pixel, {2});
  const Value target = model_target(graph, {0, target_part::points}, {rows, keypoints, 3});
  const Value counts = slice(target, 2, 2, 1);
  const Value squares = sum(square(found - slice(target, 2, 0, 2)), {rows, keypoints, 1});
  const Value rounded =
      affine(unary(kernels::Unary::Sqrt, affine(squares, 1, rounded_within * rounded_within)), 1, -rounded_within);
  const Value shares = counts / maximum(sum(counts, {rows, 1, 1}), scalar(counts, 1));
  return {minimized(std::string(metric::loss), rounded * shares),
          summed(keypoint_metric::distance, unary(kernels::Unary::Sqrt, squares) * counts),
          summed(keypoint_metric::points, counts)};
}

}  // namespace circlet
