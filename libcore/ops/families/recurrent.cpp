// Plain recurrent layers, circle's GRU, and SVDF.
#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/hybrid.h"
#include "ops/layer.h"
#include "ops/recurrence.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

Value plus_bias(const Lowering& op, Value x, int position) {
  return op.has_input(position) ? x + reshape(op.value(position), {x.shape().back()}) : x;
}

// One direction of an RNN.
struct Rnn {
  Direction direction;
  Gate gate;
  int state = 0;
};

std::vector<Rnn> rnns_of(const Op& op) {
  if (op.input_count() == 5) return {{{}, {1, 2, 3}, 4}};
  const auto [forwards, backwards] = both_directions(op, 9, 10);
  return {{forwards, {1, 2, 3, 10}, 4}, {backwards, {5, 6, 7, 11}, 8}};
}

Sequence rnn_sequence(const Op& op) {
  return op.options().table == "RNNOptions" ? Sequence(op, Sequence::OneStep) : sequence_of(op);
}

void configure_rnn(Op& op) {
  const Sequence sequence = rnn_sequence(op);
  Shape widths;
  for (const Rnn& rnn : rnns_of(op)) {
    const Index units = widths.emplace_back(rows_of(op, rnn.gate.weights));
    check_gate(op, sequence, rnn.direction, rnn.gate, units, units);
    check_vector(op, rnn.state, element_count(Shape{sequence.batch, units}));
  }
  set_sequence_shapes(op, sequence, widths);
}

void lower_rnn(Lowering& op) {
  const Sequence sequence = rnn_sequence(op);
  std::vector<Value> results;
  for (const Rnn& rnn : rnns_of(op)) {
    const Value projected = plus_bias(op, project_inputs(op, sequence, rnn.direction, {&rnn.gate, 1}), rnn.gate.bias);
    const Value recurrent = op.value(rnn.gate.recurrent_weights);
    const std::optional<QuantParams> stored = state_qparams(op, rnn.state);
    const Cell cell = [&](Value x, Value h) {
      return held_as(stored, activated(op, weighted(hybrid_rows(op, rnn.gate.recurrent_weights, h), recurrent) + x));
    };
    const Value initial = initial_state(op, rnn.state, sequence, recurrent.shape()[0]);
    const Unrolled unrolled = unroll(projected, initial, cell, rnn.direction.backwards);
    op.set_state(unrolled.last, rnn.state);
    results.push_back(unrolled.outputs);
  }
  set_sequences(op, sequence, results);
}

// The rows of a GRU's weights are three blocks: update, reset and candidate.
constexpr Gate gru_gates{.weights = 1, .recurrent_weights = 3, .bias = 2};
constexpr int gru_recurrent_bias = 4;
constexpr int gru_state = 5;

void configure_gru(Op& op) {
  Sequence sequence(op, Sequence::TimeMajor);
  const Index rows = rows_of(op, gru_gates.weights);
  require(rows % 3 == 0, Code::ShapeMismatch, "the weights have {} rows; expected three for each unit", rows);
  require(sequence.steps > 0, Code::ShapeMismatch, "the input has no time steps");
  check_gate(op, sequence, {}, gru_gates, rows, rows / 3);
  if (op.has_input(gru_recurrent_bias)) check_vector(op, gru_recurrent_bias, rows);
  check_vector(op, gru_state, element_count(Shape{sequence.batch, rows / 3}));
  if (!op.options().flag("return_sequences")) sequence.steps = 1;
  set_sequence_shapes(op, sequence, {rows / 3});
}

void lower_gru(Lowering& op) {
  const Sequence sequence(op, Sequence::TimeMajor);
  const Index units = op.output_shape()[2];
  const Value recurrent = op.value(gru_gates.recurrent_weights);
  const Cell cell = [&](Value x, Value h) {
    const Value fed_back = plus_bias(op, weighted(h, recurrent), gru_recurrent_bias);
    const Value gates = logistic(slice(x, 1, 0, 2 * units) + slice(fed_back, 1, 0, 2 * units));
    const Value reset = slice(gates, 1, units, units) * slice(fed_back, 1, 2 * units, units);
    const Value candidate = tanh(reset + slice(x, 1, 2 * units, units));
    const Value update = slice(gates, 1, 0, units);
    return candidate + update * (h - candidate);
  };
  const Value projected = plus_bias(op, project_inputs(op, sequence, {}, {&gru_gates, 1}), gru_gates.bias);
  const Value outputs = unroll(projected, initial_state(op, gru_state, sequence, units), cell).outputs;
  const Index kept = op.output_shape()[0];
  op.set(slice(outputs, 0, sequence.steps - kept, kept));
}

// Each filter weighs its last few features, oldest first, and a unit is the sum of `rank` filters.
enum SvdfOperand { feature_weights = 1, time_weights, svdf_bias, svdf_state };

void configure_svdf(Op& op) {
  const Sequence sequence(op, Sequence::OneStep);
  const Index filters = rows_of(op, feature_weights);
  const Index rank = positive_option(op, "rank");
  require(filters % rank == 0, Code::ShapeMismatch, "{} filters do not divide by the rank of {}", filters, rank);
  const Index features = op.input(0).shape[1];
  check_weights(op, feature_weights, {filters, features});
  rows_of(op, time_weights);
  const Index memory = op.input(time_weights).shape[1];
  check_weights(op, time_weights, {filters, memory});
  if (op.has_input(svdf_bias)) check_vector(op, svdf_bias, filters / rank);
  check_vector(op, svdf_state, element_count(Shape{sequence.batch, filters, memory}));
  set_sequence_shapes(op, sequence, {filters / rank});
  op.add_macs({sequence.batch, filters, features + memory});
}

void lower_svdf(Lowering& op) {
  const Index batch = op.output_shape()[0];
  const Index units = op.output_shape()[1];
  const Value weights = op.value(time_weights);
  const Index filters = weights.shape()[0];
  const Index memory = weights.shape()[1];
  const Value earlier = slice(reshape(op.value(svdf_state), {batch, filters, memory}), 2, 1, memory - 1);
  const std::optional<QuantParams> stored = state_qparams(op, svdf_state);
  const Value newest =
      held_as(stored, weighted(hybrid_rows(op, feature_weights, op.value(0)), op.value(feature_weights)));
  const Value state = concatenate(std::array{earlier, reshape(newest, {batch, filters, 1})}, 2);
  op.set_state(state, svdf_state);
  const Value terms = state * weights;
  const Value sums = sum(reshape(terms, {batch, units, filters / units * memory}), {batch, units, 1});
  const Value result = plus_bias(op, reshape(sums, {batch, units}), svdf_bias);
  // The integer kernels apply no activation, and leave a RELU's work to the output's range.
  op.set(stored ? result : activated(op, result));
}

}  // namespace

Family recurrent_operators() {
  return {
      {.type = "RNN",
       .inputs = 5,
       .options = "RNNOptions",
       .configure = configure_rnn,
       .lower = lower_rnn,
       .parameters = {1, 2, 3},
       .biases = {3},
       .quantization = {.reads_uint8_as_signed = true}},
      {.type = "UNIDIRECTIONAL_SEQUENCE_RNN",
       .inputs = 5,
       .options = "SequenceRNNOptions",
       .configure = configure_rnn,
       .lower = lower_rnn,
       .parameters = {1, 2, 3},
       .biases = {3},
       .quantization = {.reads_uint8_as_signed = true}},
      {.type = "BIDIRECTIONAL_SEQUENCE_RNN",
       .inputs = 12,
       .outputs = {1, 2},
       .options = "BidirectionalSequenceRNNOptions",
       .configure = configure_rnn,
       .lower = lower_rnn,
       .parameters = {1, 2, 3, 5, 6, 7, 10, 11},
       .biases = {3, 7},
       .quantization = {.reads_uint8_as_signed = true}},
      {.type = "GRU",
       .inputs = 6,
       .configure = configure_gru,
       .lower = lower_gru,
       .parameters = {1, 2, 3, 4},
       .biases = {2, 4},
       .limits = "As in ONE's kernels, time is the first axis and the activation is tanh, whatever the options say."},
      {.type = "SVDF",
       .inputs = 5,
       .options = "SVDFOptions",
       .configure = configure_svdf,
       .lower = lower_svdf,
       .parameters = {feature_weights, time_weights, svdf_bias},
       .biases = {svdf_bias},
       .quantization = {.reads_uint8_as_signed = true}},
  };
}

}  // namespace circlet
