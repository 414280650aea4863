#include "compile/replay_loss.h"

#include <algorithm>
#include <array>

#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/matmul.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

// In the file's order, whatever the variable's.
Value trained_weights_of(Forward& forward, int subgraph, int head, const Shape& shape) {
  const auto op = std::ranges::find_if(forward.operators, [&](const LoweredOperator& lowered) {
    return lowered.subgraph == subgraph && lowered.op == head;
  });
  if (op == forward.operators.end()) fail(Code::Internal, "the head was not lowered");
  const Value weights = forward.graph.value(op->inputs[1]);
  const auto parameter = std::ranges::find(forward.parameters, weights.id, &Parameter::variable);
  if (parameter == forward.parameters.end() || !parameter->layout) return reshape(weights, shape);
  return assemble(shape, std::array{Piece{weights, *parameter->layout}});
}

}  // namespace

Scalar replay_loss(Forward& forward, int subgraph, int head, Replay replay) {
  Graph& graph = forward.graph;
  graph.work_on({subgraph}, false);
  const auto table = [&](std::vector<float>& values, Index columns) {
    values.resize(replay.rows * columns);
    return constant(graph, std::move(values), {replay.rows, columns});
  };
  const Value weights = trained_weights_of(forward, subgraph, head, {replay.units, replay.width});
  const Value products = matmul(table(replay.features, replay.width), weights, false, true);
  const Value scores = products + table(replay.offsets, replay.units);

  constexpr float widest_score = 60;  // whose exponential is finite, also in a sum
  Value odds = unary(kernels::Unary::Exp, clamp(scores, {-widest_score, widest_score}));
  if (replay.are_exclusive) odds = sum(odds, {replay.rows, 1});
  const Value costs = unary(kernels::Unary::Log, affine(odds, 1, 1));
  const Value cost = sum(costs * table(replay.weights, 1), {1, 1});

  // An ignored label's targets are negative.
  const Value targets = model_target(graph, {0}, graph[forward.outputs[0]].shape);
  const Value counts = less_equal(scalar(targets, 0), sum(targets, one_per_row(targets.shape())));
  return minimized("replay", counts * reshape(cost, {1}));
}

}  // namespace circlet
