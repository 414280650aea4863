#include <array>
#include <cmath>
#include <optional>

#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/hybrid.h"
#include "ops/recurrence.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/movement.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

// In the order of their operands.
enum GateName { input_gate, forget_gate, cell_gate, output_gate, gate_count };

// The positions of one direction's operands. Each kind lies in a row, by gate.
struct Lstm {
  Direction direction;
  int weights = 1;  // then recurrent weights, peepholes, biases and the projection
  int output_state = 18;
  int norms = 20;
  int auxiliary_weights = no_operand;

  static int in_row(int first, int gate) { return first == no_operand ? no_operand : first + gate; }

  Gate gate(int name) const {
    return {weights + name, weights + 4 + name, weights + 11 + name, in_row(auxiliary_weights, name)};
  }
  int peephole(int name) const { return name == cell_gate ? no_operand : weights + 8 + std::min(name, 2); }
  int norm(int name) const { return in_row(norms, name); }
  int projection() const { return weights + 15; }
  int projection_bias() const { return weights + 16; }
  int cell_state() const { return output_state + 1; }

  // Without weights of its own, the input gate is 1 minus the forget gate ("CIFG").
  int first_gate(const Op& op) const { return op.has_input(weights) ? input_gate : forget_gate; }
  Index units(const Op& op) const { return rows_of(op, gate(output_gate).weights); }
  Index outputs(const Op& op) const { return op.has_input(projection()) ? rows_of(op, projection()) : units(op); }
};

std::vector<Lstm> lstms_of(const Op& op) {
  if (op.input_count() != 48) return {Lstm{}};
  const auto [forwards, backwards] = both_directions(op, 39, 40 + forget_gate);
  return {{forwards, 1, 35, no_operand, 40}, {backwards, 18, 37, no_operand, 44}};
}

Sequence lstm_sequence(const Op& op) {
  return op.options().table == "LSTMOptions" ? Sequence(op, Sequence::OneStep) : sequence_of(op);
}

// Whether the operand is there, which it must be exactly if `other` is.
bool comes_with(const Op& op, int position, int other) {
  const bool is_present = op.has_input(position);
  require(is_present == op.has_input(other), Code::OperandCount, "input {} is absent, but input {} needs it",
          is_present ? other : position, is_present ? position : other);
  return is_present;
}

// Returns the width of the output.
Index check_lstm(Op& op, const Sequence& sequence, const Lstm& lstm) {
  const Index units = lstm.units(op);
  const Index outputs = lstm.outputs(op);
  comes_with(op, lstm.gate(input_gate).recurrent_weights, lstm.gate(input_gate).weights);
  for (int name = lstm.first_gate(op); name < gate_count; ++name) {
    const Gate gate = lstm.gate(name);
    check_gate(op, sequence, lstm.direction, gate, units, outputs);
    comes_with(op, gate.bias, gate.weights);
    if (name != cell_gate && comes_with(op, lstm.peephole(name), lstm.peephole(forget_gate))) {
      check_weights(op, lstm.peephole(name), {units});
    }
    if (comes_with(op, lstm.norm(name), lstm.norm(forget_gate))) check_vector(op, lstm.norm(name), units);
  }
  if (op.has_input(lstm.projection())) {
    check_weights(op, lstm.projection(), {outputs, units});
    op.add_macs({sequence.steps, sequence.batch, outputs, units});
  }
  if (op.has_input(lstm.projection_bias())) {
    comes_with(op, lstm.projection(), lstm.projection_bias());
    check_vector(op, lstm.projection_bias(), outputs);
  }
  check_vector(op, lstm.output_state, element_count(Shape{sequence.batch, outputs}));
  check_vector(op, lstm.cell_state(), element_count(Shape{sequence.batch, units}));
  return outputs;
}

void configure_lstm(Op& op) {
  const int count = op.input_count();
  require(count == 20 || count == 24 || count == 48, Code::OperandCount,
          "the number of inputs is {}; expected 20 or 24", count);
  for (const char* clip : {"cell_clip", "proj_clip"}) {
    const double bound = op.options().real(clip);
    require(bound >= 0, Code::BadOption, "{} is {}; expected 0 or more", clip, bound);
  }
  const Sequence sequence = lstm_sequence(op);
  Shape widths;
  for (const Lstm& lstm : lstms_of(op)) widths.push_back(check_lstm(op, sequence, lstm));
  set_sequence_shapes(op, sequence, widths);
}

// To a mean of 0 and a variance of 1 in each row, with TFLite's epsilon.
Value standardized(Value x) {
  const Shape rows{x.shape()[0], 1};
  const Value centred = x - mean(x, rows);
  return centred * unary(kernels::Unary::Rsqrt, affine(mean(centred * centred, rows), 1, 1e-8));
}

// Where an integer kernel rounds and saturates. All are absent in a float or hybrid one.
struct LstmScales {
  std::optional<QuantParams> cell, output_state;
  std::optional<QuantParams> hidden;      // ahead of any projection
  std::optional<QuantParams> activation;  // what a gate's function takes
  std::array<std::optional<QuantParams>, gate_count> ahead_of_norm;

  LstmScales(const Op& op, const Lstm& lstm)
      : cell(state_qparams(op, lstm.cell_state())), output_state(state_qparams(op, lstm.output_state)) {
    // The usual kernel has an intermediate for each gate, and one for the hidden value. That of 8-bit gates has twelve.
    if (!cell || std::ssize(op.file_operator().intermediates) > gate_count + 1) return;
    const auto qparams_at = [&](int position) {
      const Tensor* tensor = op.intermediate(position);
      const auto found = tensor != nullptr && is_coarse(*tensor) ? qparams_of(*tensor) : std::nullopt;
      return found && found->scale > 0 && std::isfinite(found->scale) ? found : std::nullopt;
    };
    activation = QuantParams{0x1p-12F, 0, code_range(TensorType::Int16)};
    for (int name = 0; name < gate_count; ++name) ahead_of_norm[name] = qparams_at(name);
    hidden = qparams_at(gate_count);
  }
};

// The same codes, under other qparams.
Value with_codes_kept(Value x, const std::optional<QuantParams>& from, const std::optional<QuantParams>& to) {
  if (!from || !to || from == to) return x;
  return affine(x, double{to->scale} / from->scale, to->real(from->zero_point));
}

// One direction while it is unrolled. The gates' weights are joined, so that a step takes one product.
class LstmPass {
 public:
  LstmPass(Lowering& op, const Sequence& sequence, const Lstm& lstm)
      : op_(op),
        sequence_(sequence),
        lstm_(lstm),
        scales_(op, lstm),
        first_gate_(lstm.first_gate(op)),
        units_(lstm.units(op)),
        cell_state_(initial_state(op, lstm.cell_state(), sequence, units_)) {
    for (int name = first_gate_; name < gate_count; ++name) gates_.push_back(lstm.gate(name));
    recurrent_ = joined(op, gates_, &Gate::recurrent_weights);
  }

  Value run() && {
    Value projected = project_inputs(op_, sequence_, lstm_.direction, gates_);
    if (!is_normalized()) projected = held_as(scales_.activation, projected + joined(op_, gates_, &Gate::bias));
    const Value initial = initial_state(op_, lstm_.output_state, sequence_, lstm_.outputs(op_));
    const Unrolled unrolled =
        unroll(projected, initial, [&](Value x, Value h) { return step(x, h); }, lstm_.direction.backwards);
    op_.set_state(unrolled.last, lstm_.output_state);
    op_.set_state(cell_state_, lstm_.cell_state());
    return with_codes_kept(unrolled.outputs, scales_.output_state, qparams_of(op_.output().tensor));
  }

 private:
  Value step(Value projected, Value previous) {
    Value sums = fed_back(previous) + projected;
    if (!is_normalized()) sums = held_as(scales_.activation, sums);
    const Value forget = logistic(gate(sums, forget_gate));
    const Value admit = first_gate_ == input_gate ? logistic(gate(sums, input_gate)) : affine(forget, -1, 1);
    const Value news = held_as(scales_.cell, admit * squashed(gate(sums, cell_gate)));
    // One of two terms is on the cell's steps, so rounding their sum is rounding the other.
    cell_state_ = held_as(scales_.cell, forget * cell_state_ + news, bounds_of("cell_clip"));
    const Value emit = logistic(gate(sums, output_gate));
    return project(emit * squashed(cell_state_));
  }

  // The integer kernels use tanh, whatever the options say.
  Value squashed(Value x) const { return scales_.cell ? tanh(x) : activated(op_, x); }

  Value fed_back(Value previous) const {
    if (recurrent_.rank() == 2) return weighted(hybrid_rows(op_, gates_[0].recurrent_weights, previous), recurrent_);
    const Value products =
        reshape(previous, {sequence_.batch, 1, units_}) * reshape(recurrent_, {std::ssize(gates_), units_});
    return reshape(products, {sequence_.batch, recurrent_.count()});
  }

  // Before its activation. A peephole sees the cell state as it is now.
  Value gate(Value sums, GateName name) const {
    Value x = slice(sums, 1, (name - first_gate_) * units_, units_);
    const bool peeps = op_.has_input(lstm_.peephole(name));
    if (peeps) x = x + vector(lstm_.peephole(name)) * cell_state_;
    if (!is_normalized()) return peeps ? held_as(scales_.activation, x) : x;
    x = standardized(held_as(scales_.ahead_of_norm[name], x));
    return held_as(scales_.activation, x * vector(lstm_.norm(name)) + vector(lstm_.gate(name).bias));
  }

  Value project(Value x) const {
    if (!op_.has_input(lstm_.projection())) {
      const std::optional<QuantParams>& written = scales_.hidden ? scales_.hidden : scales_.output_state;
      return with_codes_kept(held_as(written, x), written, scales_.output_state);
    }
    x = weighted(hybrid_rows(op_, lstm_.projection(), held_as(scales_.hidden, x)), op_.value(lstm_.projection()));
    if (op_.has_input(lstm_.projection_bias())) x = x + vector(lstm_.projection_bias());
    return held_as(scales_.output_state, x, bounds_of("proj_clip"));
  }

  kernels::Clamp bounds_of(std::string_view option) const {
    const auto bound = static_cast<float>(op_.options().real(option));
    return bound > 0 ? kernels::Clamp{-bound, bound} : kernels::Clamp{};
  }

  Value vector(int position) const { return reshape(op_.value(position), {op_.input(position).count()}); }
  bool is_normalized() const { return op_.has_input(lstm_.norm(forget_gate)); }

  Lowering& op_;
  Sequence sequence_;
  Lstm lstm_;
  LstmScales scales_;
  int first_gate_;
  Index units_;
  Value cell_state_;
  std::vector<Gate> gates_;
  Value recurrent_;
};

void lower_lstm(Lowering& op) {
  const Sequence sequence = lstm_sequence(op);
  std::vector<Value> results;
  for (const Lstm& lstm : lstms_of(op)) results.push_back(LstmPass(op, sequence, lstm).run());
  set_sequences(op, sequence, results);
}

// The basic kernel has one matrix over the input and the last output, whose blocks are input, cell, forget and output.
// It gives the output, the cell state, and two temporaries: that matrix's input and its result.
enum BasicOperand { last_output = 1, basic_weights, basic_bias, last_cell_state, basic_operand_count };

bool is_basic(const Op& op) {
  const Index kernel = op.options().integer("kernel_type");
  require(kernel == 0 || kernel == 1, Code::BadOption, "the kernel type is {}; expected FULL or BASIC", kernel);
  return kernel == 1;
}

void configure_basic_lstm(Op& op) {
  require(op.input_count() == basic_operand_count && op.output_count() == 4, Code::OperandCount,
          "it has {} inputs and {} outputs; expected 5 and 4 for the basic kernel", op.input_count(),
          op.output_count());
  const Index batch = Sequence(op, Sequence::OneStep).batch;
  const Index units = (rows_of(op, basic_weights) + 3) / 4;
  const Index inputs = op.input(0).shape[1] + units;
  check_weights(op, basic_weights, {4 * units, inputs});
  check_vector(op, basic_bias, 4 * units);
  for (const int state : {last_output, last_cell_state}) check_vector(op, state, element_count(Shape{batch, units}));
  const Shape widths{units, units, inputs, 4 * units};
  for (int position = 0; position < op.output_count(); ++position) {
    if (is_float(op.input(0).type())) require_same_type(op.output(position), op.input(0));
    op.set_shape({batch, widths[position]}, position);
  }
  op.add_macs({batch, 4 * units, inputs});
}

void lower_basic_lstm(Lowering& op) {
  const Shape& shape = op.output_shape();
  const Index units = shape[1];
  const Value inputs = concatenate(std::array{op.value(0), reshape(op.value(last_output), shape)}, 1);
  const Value sums = weighted(inputs, op.value(basic_weights)) + reshape(op.value(basic_bias), {4 * units});
  const auto block = [&](int index) { return slice(sums, 1, index * units, units); };
  const Value cell_state =
      logistic(block(0)) * tanh(block(1)) + logistic(block(2)) * reshape(op.value(last_cell_state), shape);
  const Value output = logistic(block(3)) * tanh(cell_state);
  op.set_state(held_as(state_qparams(op, last_output), output), last_output);
  op.set_state(held_as(state_qparams(op, last_cell_state), cell_state), last_cell_state);
  op.set(output, 0);
  op.set(cell_state, 1);
  op.set(inputs, 2);
  op.set(sums, 3);
}

constexpr InputSet one_way_parameters{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 20, 21, 22, 23};
constexpr InputSet two_way_parameters{1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14,
                                      15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                      29, 30, 31, 32, 33, 34, 40, 41, 42, 43, 44, 45, 46, 47};
constexpr InputSet one_way_biases{12, 13, 14, 15, 17};
constexpr InputSet two_way_biases{12, 13, 14, 15, 17, 29, 30, 31, 32, 34};

}  // namespace

Family lstm_operators() {
  return {
      {.type = "LSTM",
       .inputs = {basic_operand_count, 24},
       .outputs = {1, 4},
       .options = "LSTMOptions",
       .configure = [](Op& op) { is_basic(op) ? configure_basic_lstm(op) : configure_lstm(op); },
       .lower = [](Lowering& op) { is_basic(op) ? lower_basic_lstm(op) : lower_lstm(op); },
       .parameters = one_way_parameters,
       .biases = one_way_biases,
       .limits = "The basic kernel's states train if they are constants.",
       .quantization = {.pins_scales = true, .reads_uint8_as_signed = true}},
      {.type = "UNIDIRECTIONAL_SEQUENCE_LSTM",
       .inputs = {20, 24},
       .options = "UnidirectionalSequenceLSTMOptions",
       .configure = configure_lstm,
       .lower = lower_lstm,
       .parameters = one_way_parameters,
       .biases = one_way_biases,
       .quantization = {.reads_uint8_as_signed = true}},
      {.type = "BIDIRECTIONAL_SEQUENCE_LSTM",
       .inputs = 48,
       .outputs = {1, 2},
       .options = "BidirectionalSequenceLSTMOptions",
       .configure = configure_lstm,
       .lower = lower_lstm,
       .parameters = two_way_parameters,
       .biases = two_way_biases,
       .quantization = {.reads_uint8_as_signed = true}},
  };
}

}  // namespace circlet
