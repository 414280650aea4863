#include "ops/recurrence.h"

#include <algorithm>

#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/hybrid.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/matmul.h"
#include "primitives/movement.h"
#include "primitives/rounding.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

void check_input_weights(Op& op, const Sequence& sequence, int input, int weights, Index units) {
  const Operand x = op.input(input);
  require_same_type(x, op.input(0));
  require_rank(x, op.input(0).rank());
  const Index features = x.shape.back();
  require_shape(x, sequence.shape_with(features));
  check_weights(op, weights, {units, features});
  op.add_macs({sequence.steps, sequence.batch, units, features});
}

Value time_major(const Sequence& sequence, Value x) {
  if (sequence.layout == Sequence::BatchMajor) return transpose(x, {1, 0, 2});
  return reshape(x, {sequence.steps, sequence.batch, x.shape().back()});
}

}  // namespace

Sequence::Sequence(const Op& op, Layout input_layout) : layout(input_layout) {
  const Operand x = op.input(0);
  require_real(x);
  require_rank(x, layout == OneStep ? 2 : 3);
  batch = x.shape[layout == TimeMajor ? 1 : 0];
  if (layout != OneStep) steps = x.shape[layout == TimeMajor ? 0 : 1];
}

Shape Sequence::shape_with(Index features) const {
  if (layout == OneStep) return {batch, features};
  return layout == TimeMajor ? Shape{steps, batch, features} : Shape{batch, steps, features};
}

Sequence sequence_of(const Op& op) {
  return {op, op.options().flag("time_major") ? Sequence::TimeMajor : Sequence::BatchMajor};
}

std::array<Direction, 2> both_directions(const Op& op, int auxiliary_input, int auxiliary_weights) {
  if (op.has_input(auxiliary_weights)) return {{{0, auxiliary_input}, {0, auxiliary_input, true}}};
  return {{{}, {.input = op.has_input(auxiliary_input) ? auxiliary_input : 0, .backwards = true}}};
}

void check_weights(const Op& op, int position, const Shape& shape) {
  const Operand weights = op.input(position);
  require_real(weights);
  if (is_float(weights.type())) require_same_type(weights, op.input(0));
  require_shape(weights, shape);
}

void check_vector(const Op& op, int position, Index count) {
  const Operand vector = op.input(position);
  if (is_float(op.input(0).type()) || !is_integer(vector.type())) require_same_type(vector, op.input(0));
  require_element_count(vector, count);
}

Index rows_of(const Op& op, int position) {
  const Operand weights = op.input(position);
  require_rank(weights, 2);
  if (weights.count() == 0) fail(Code::ShapeMismatch, "{} is empty", weights.label());
  return weights.shape[0];
}

void check_gate(Op& op, const Sequence& sequence, const Direction& direction, const Gate& gate, Index units,
                Index outputs) {
  check_input_weights(op, sequence, direction.input, gate.weights, units);
  if (direction.auxiliary_input != no_operand) {
    check_input_weights(op, sequence, direction.auxiliary_input, gate.auxiliary_weights, units);
  } else {
    require(!op.has_input(gate.auxiliary_weights), Code::OperandCount,
            "input {} holds auxiliary weights; expected them for every gate or for none", gate.auxiliary_weights);
  }
  const bool is_diagonal = op.options().flag("diagonal_recurrent_tensors");
  require(!is_diagonal || outputs == units, Code::ShapeMismatch,
          "diagonal recurrent weights need as many outputs as units; found {} and {}", outputs, units);
  check_weights(op, gate.recurrent_weights, is_diagonal ? Shape{units} : Shape{units, outputs});
  if (!is_diagonal) op.add_macs({sequence.steps, sequence.batch, units, outputs});
  if (op.has_input(gate.bias)) check_vector(op, gate.bias, units);
}

void set_sequence_shapes(Op& op, const Sequence& sequence, Shape widths) {
  check_fused_activation(op);
  if (widths.size() == 2 && op.options().flag("merge_outputs")) widths = {widths[0] + widths[1]};
  require(op.output_count() == std::ssize(widths), Code::OperandCount, "the number of outputs is {}; expected {}",
          op.output_count(), widths.size());
  for (int position = 0; position < op.output_count(); ++position) {
    const Operand output = op.output(position);
    require_real(output);
    if (is_float(output.type()) || is_float(op.input(0).type())) require_same_type(output, op.input(0));
    op.set_shape(sequence.shape_with(widths[position]), position);
  }
}

Value joined(const Lowering& op, std::span<const Gate> gates, int Gate::* operand) {
  std::vector<Value> parts;
  for (const Gate& gate : gates) {
    const Value part = op.value(gate.*operand);
    parts.push_back(operand == &Gate::bias ? reshape(part, {part.count()}) : part);
  }
  return concatenate(parts, 0);
}

Value project_inputs(const Lowering& op, const Sequence& sequence, const Direction& direction,
                     std::span<const Gate> gates) {
  const auto project = [&](int input, int Gate::* weights) {
    const Value x = hybrid_rows(op, gates[0].*weights, time_major(sequence, op.value(input)));
    return weighted(x, joined(op, gates, weights));
  };
  const Value projected = project(direction.input, &Gate::weights);
  if (direction.auxiliary_input == no_operand) return projected;
  return projected + project(direction.auxiliary_input, &Gate::auxiliary_weights);
}

Value weighted(Value x, Value weights) {
  Shape shape = x.shape();
  shape.back() = weights.shape()[0];
  return dense(x, weights, shape);
}

Value initial_state(const Lowering& op, int position, const Sequence& sequence, Index width) {
  return reshape(op.value(position), {sequence.batch, width});
}

Unrolled unroll(Value projected, Value initial, const Cell& cell, bool backwards) {
  const Index steps = projected.shape()[0];
  const Index batch = projected.shape()[1];
  const Shape shape{steps, batch, initial.shape()[1]};
  if (projected.count() == 0) return {zeros(*projected.graph, shape), initial};
  require(steps <= limits::unrolled_operators, Code::LimitExceeded, "it has {} time steps; the limit is {}", steps,
          limits::unrolled_operators);
  const Value rows = reshape(projected, {steps * batch, projected.shape()[2]});
  std::vector<Value> outputs(steps);
  Value previous = initial;
  for (Index turn = 0; turn < steps; ++turn) {
    const Index step = backwards ? steps - 1 - turn : turn;
    outputs[step] = previous = cell(slice(rows, 0, step * batch, batch), previous);
  }
  return {reshape(concatenate(outputs, 0), shape), previous};
}

Value held_as(const std::optional<QuantParams>& qparams, Value x, kernels::Clamp bounds) {
  if (!qparams) return bounds.active() ? clamp(x, bounds) : x;
  const auto nearest_step = [&](float bound) {
    return qparams->real(qparams->code(std::clamp(bound, qparams->span().low, qparams->span().high)));
  };
  return rounded(x, {*qparams, bounds, {nearest_step(bounds.low), nearest_step(bounds.high)}});
}

std::optional<QuantParams> state_qparams(const Op& op, int position) {
  const Tensor& tensor = op.input(position).tensor;
  return is_coarse(tensor) ? qparams_of(tensor) : std::nullopt;
}

void set_sequences(Lowering& op, const Sequence& sequence, std::vector<Value> results) {
  if (op.options().flag("merge_outputs")) results = {concatenate(results, 2)};
  for (int position = 0; position < std::ssize(results); ++position) {
    const Value result = results[position];
    op.set(sequence.layout == Sequence::BatchMajor ? transpose(result, {1, 0, 2}) : result, position);
  }
}

}  // namespace circlet
