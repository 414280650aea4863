// What recurrent layers share: sequences, gates, and the loop that unrolls them.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "model/quant_params.h"
#include "ops/operator.h"

namespace circlet {

// The position of an operand that this kind of operator never has.
inline constexpr int no_operand = std::numeric_limits<int>::max();

// The layout of input 0, which the other sequences and the outputs have too.
struct Sequence {
  enum Layout {
    OneStep,     // [batch, features]
    TimeMajor,   // [steps, batch, features]
    BatchMajor,  // [batch, steps, features]
  };

  Sequence(const Op& op, Layout input_layout);
  Shape shape_with(Index features) const;

  Layout layout;
  Index steps = 1;
  Index batch = 1;
};

// By the time_major option.
Sequence sequence_of(const Op& op);

// The positions of one gate's operands.
struct Gate {
  int weights = no_operand;            // [units, features]
  int recurrent_weights = no_operand;  // [units, outputs], or a diagonal [units]
  int bias = no_operand;               // [units]
  int auxiliary_weights = no_operand;  // [units, auxiliary features]
};

// The positions of the sequences that one pass reads, and which way it goes.
struct Direction {
  int input = 0;
  int auxiliary_input = no_operand;
  bool backwards = false;
};

// An auxiliary input without weights is what the backward pass reads in place of input 0.
std::array<Direction, 2> both_directions(const Op& op, int auxiliary_input, int auxiliary_weights);

// Weights may be quantized under a float input. Biases and states are floats exactly if the input is.
void check_weights(const Op& op, int position, const Shape& shape);
void check_vector(const Op& op, int position, Index count);
// The number of rows of a weight matrix that must not be empty.
Index rows_of(const Op& op, int position);

// Checks the gate's operands, except whether it has a bias, and counts its products.
void check_gate(Op& op, const Sequence& sequence, const Direction& direction, const Gate& gate, Index units,
                Index outputs);
// One width for each direction. The merge_outputs option joins them.
void set_sequence_shapes(Op& op, const Sequence& sequence, Shape widths);

// One kind of operand of all the gates, joined along the units.
Value joined(const Lowering& op, std::span<const Gate> gates, int Gate::* operand);
// What the inputs give to all the gates at all steps, without biases: [steps, batch, gates * units].
Value project_inputs(const Lowering& op, const Sequence& sequence, const Direction& direction,
                     std::span<const Gate> gates);
// x [..., inputs] times weights [units, inputs].
Value weighted(Value x, Value weights);
// [batch, width].
Value initial_state(const Lowering& op, int position, const Sequence& sequence, Index width);

// Takes one step's projected inputs and the last output, each [batch, ...], and gives the next output.
using Cell = std::function<Value(Value projected, Value previous)>;

// The cell's outputs at all steps, as [steps, batch, width], and the last that it gave.
struct Unrolled {
  Value outputs, last;
};
Unrolled unroll(Value projected, Value initial, const Cell& cell, bool backwards = false);

// As an integer kernel holds it between two of its stages: rounded, and saturated. Without qparams, only clamped.
Value held_as(const std::optional<QuantParams>& qparams, Value x, kernels::Clamp bounds = {});
// Nothing unless the input has codes of at most 16 bits, and one scale.
std::optional<QuantParams> state_qparams(const Op& op, int position);
// One result of unroll() for each direction.
void set_sequences(Lowering& op, const Sequence& sequence, std::vector<Value> results);

}  // namespace circlet
