// Operators that join tensors along an axis, or part them.
#include <algorithm>

#include "ops/fused_activation.h"
#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

int concatenation_axis(const Op& op) { return axis_in(op.options().integer("axis"), op.input(0).rank()); }

void configure_concatenation(Op& op) {
  for (int i = 0; i < op.input_count(); ++i) require_same_type(op.input(i), op.input(0));
  require_same_type(op.output(), op.input(0));
  check_fused_activation(op);
  const int axis = concatenation_axis(op);
  Shape shape = op.input(0).shape;
  Index length = 0;
  for (int i = 0; i < op.input_count(); ++i) {
    require_rank(op.input(i), op.input(0).rank());
    length += shape[axis] = op.input(i).shape[axis];
    require_shape(op.input(i), shape);
  }
  shape[axis] = length;
  op.set_shape(shape);
}

void lower_concatenation(Lowering& op) { op.set(activated(op, concatenate(op.values(), concatenation_axis(op)))); }

void require_counted(const Op& op, std::string_view option, int count, std::string_view what) {
  const Index stated = op.options().integer(option);
  require(stated == count, Code::OperandCount, "{} is {}, but the number of {} is {}", option, stated, what, count);
}

int pack_axis(const Op& op) { return axis_in(op.options().integer("axis"), op.input(0).rank() + 1); }

void configure_pack(Op& op) {
  const Operand first = op.input(0);
  require_counted(op, "values_count", op.input_count(), "inputs");
  require_same_type(op.output(), first);
  for (int i = 1; i < op.input_count(); ++i) require_same_type(op.input(i), first);
  for (int i = 1; i < op.input_count(); ++i) require_shape(op.input(i), first.shape);
  op.set_shape(with_axis(first.shape, pack_axis(op), op.input_count()));
}

void lower_pack(Lowering& op) {
  const int axis = pack_axis(op);
  std::vector<Value> parts = op.values();
  for (Value& part : parts) part = reshape(part, with_axis(part.shape(), axis, 1));
  op.set(concatenate(parts, axis));
}

// Which input is parted, and the length of each output along the axis.
struct Parting {
  int input = 0;
  int axis = 0;
  Shape lengths;
};

void check_parts(const Op& op, std::string_view count_option, const Operand& x) {
  require_counted(op, count_option, op.output_count(), "outputs");
  for (int i = 0; i < op.output_count(); ++i) require_same_type(op.output(i), x);
  require_rank(x, 1, limits::rank);
}

Parting unpacking(const Op& op) {
  const Operand x = op.input(0);
  check_parts(op, "num", x);
  const int axis = axis_in(op.options().integer("axis"), x.rank());
  require(x.shape[axis] == op.output_count(), Code::ShapeMismatch,
          "axis {} has size {}; expected {}, the number of outputs", axis, x.shape[axis], op.output_count());
  return {0, axis, Shape(op.output_count(), 1)};
}

Parting even_split(const Op& op) {
  const Operand x = op.input(1);
  check_parts(op, "num_splits", x);
  const int axis = axis_in(integer_operand(op, 0), x.rank());
  require(x.shape[axis] % op.output_count() == 0, Code::ShapeMismatch,
          "axis {} has size {}; expected a multiple of {}, the number of outputs", axis, x.shape[axis],
          op.output_count());
  return {1, axis, Shape(op.output_count(), x.shape[axis] / op.output_count())};
}

Parting listed_split(const Op& op) {
  const Operand x = op.input(0);
  check_parts(op, "num_splits", x);
  require_index_vector(op, 1, op.output_count());
  const int axis = axis_in(integer_operand(op, 2), x.rank());
  Shape lengths = op.constant(1);
  const auto free = std::ranges::find(lengths, -1);
  Index left = x.shape[axis];
  for (auto length = lengths.begin(); length != lengths.end() && left >= 0; ++length) {
    if (length == free) continue;
    require(*length >= 0, Code::BadOption, "a part's size is {}; expected sizes and one -1 at most", *length);
    left -= *length;
  }
  if (left < 0 || (left > 0 && free == lengths.end())) {
    fail(Code::ShapeMismatch, "the sizes {} do not add up to {}, the size of axis {}", to_string(lengths),
         x.shape[axis], axis);
  }
  if (free != lengths.end()) *free = left;
  return {0, axis, lengths};
}

void configure_unpack(Op& op) {
  const Shape shape = without_axis(op.input(0).shape, unpacking(op).axis);
  for (int i = 0; i < op.output_count(); ++i) op.set_shape(shape, i);
}

template <Parting (*parting_of)(const Op&)>
void configure_split(Op& op) {
  const Parting parting = parting_of(op);
  Shape shape = op.input(parting.input).shape;
  for (int i = 0; i < op.output_count(); ++i) {
    shape[parting.axis] = parting.lengths[i];
    op.set_shape(shape, i);
  }
}

template <Parting (*parting_of)(const Op&)>
void lower_parts(Lowering& op) {
  const Parting parting = parting_of(op);
  Index first = 0;
  for (int i = 0; i < op.output_count(); ++i) {
    op.set(slice(op.value(parting.input), parting.axis, first, parting.lengths[i]), i);
    first += parting.lengths[i];
  }
}

}  // namespace

Family joining_operators() {
  return {
      {.type = "CONCATENATION",
       .inputs = {1, Arity::any},
       .options = "ConcatenationOptions",
       .configure = configure_concatenation,
       .lower = lower_concatenation,
       .quantization = {.tie = Tie{.inputs = InputSet::all(), .rescales_uint8 = true},
                        .int8 = IntegerKernel{.version = 2, .fuses_clamp = false},
                        .int16 = IntegerKernel{.version = 3, .release = "2.3.0", .fuses_clamp = false}},
       .on_complex = OnComplex::ByParts},
      {.type = "PACK",
       .inputs = {1, Arity::any},
       .options = "PackOptions",
       .configure = configure_pack,
       .lower = lower_pack,
       .quantization = {.tie = Tie{.inputs = InputSet::all()},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 3, .release = "2.3.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "UNPACK",
       .outputs = {1, Arity::any},
       .options = "UnpackOptions",
       .configure = configure_unpack,
       .lower = lower_parts<unpacking>,
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 4, .release = "2.3.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "SPLIT",
       .inputs = 2,
       .outputs = {1, Arity::any},
       .options = "SplitOptions",
       .configure = configure_split<even_split>,
       .lower = lower_parts<even_split>,
       .quantization = {.tie = Tie{.inputs = {1}},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 4, .release = "2.3.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "SPLIT_V",
       .inputs = 3,
       .outputs = {1, Arity::any},
       .options = "SplitVOptions",
       .configure = configure_split<listed_split>,
       .lower = lower_parts<listed_split>,
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2, .release = "2.3.0"},
                        .int16 = IntegerKernel{.version = 2, .release = "2.3.0"}},
       .on_complex = OnComplex::ByParts},
  };
}

}  // namespace circlet
