// Operators that change or report a shape, and move no data.
#include <algorithm>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

// As in TFLite, a shape operand wins if it is a vector. Old converters wrote a scalar's shape as [0] in the options.
Shape requested_shape(const Op& op) {
  if (op.has_input(1) && op.input(1).rank() == 1) {
    require_index_type(op.input(1));
    return op.constant(1);
  }
  const Shape shape = op.options().integers("new_shape");
  return shape == Shape{0} && op.input(0).count() == 1 ? Shape{} : shape;
}

void configure_reshape(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  const Shape requested = requested_shape(op);
  if (std::ranges::count(requested, -1) > 1 || std::ranges::any_of(requested, [](Index size) { return size < -1; })) {
    fail(Code::BadOption, "the new shape is {}; expected sizes and one -1 at most", to_string(requested));
  }
  Shape shape = requested;
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    // Zeros are left out on both sides, so that an empty tensor keeps its other sizes.
    Shape have = x.shape;
    Shape given = shape;
    std::erase(given, -1);
    if (std::erase(given, 0) > 0) std::erase(have, 0);
    *free = element_count(have) / element_count(given);
  }
  if (element_count(shape) != x.count()) {
    fail(Code::ShapeMismatch, "{} has shape {}, whose {} elements do not make the shape {}", x.label(),
         to_string(x.shape), x.count(), to_string(requested));
  }
  op.set_shape(shape);
}

void configure_squeeze(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  const Shape listed = op.options().integers("squeeze_dims");
  std::vector<bool> removable(x.rank(), listed.empty());
  for (const Index entry : listed) {
    const int axis = axis_in(entry, x.rank());
    if (x.shape[axis] != 1) {
      fail(Code::ShapeMismatch, "{} has shape {}; expected size 1 on axis {}", x.label(), to_string(x.shape), axis);
    }
    removable[axis] = true;
  }
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!removable[axis] || x.shape[axis] != 1) shape.push_back(x.shape[axis]);
  }
  op.set_shape(shape);
}

void configure_expand_dims(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  op.set_shape(with_axis(x.shape, axis_in(integer_operand(op, 1), x.rank() + 1), 1));
}

void set_integers(Lowering& op, const Shape& values) { op.set(constant(op.graph(), values, op.output_shape())); }

void configure_shape(Op& op) {
  require_index_type(op.output());
  op.set_shape({op.input(0).rank()});
}

void configure_rank(Op& op) {
  require_index_type(op.output());
  op.set_shape({});
}

Shape broadcast_arguments(const Op& op) {
  const Shape a = shape_operand(op, 0);
  const Shape b = shape_operand(op, 1);
  std::optional<Shape> shape = broadcast_shapes(a, b);
  if (!shape) fail(Code::ShapeMismatch, "the shapes {} and {} do not broadcast", to_string(a), to_string(b));
  return std::move(*shape);
}

void configure_broadcast_args(Op& op) {
  require_same_type(op.input(1), op.input(0));
  require_same_type(op.output(), op.input(0));
  require_rank(op.input(1), 1);
  op.set_shape({std::ssize(broadcast_arguments(op))});
}

}  // namespace

Family shape_operators() {
  return {
      {.type = "RESHAPE",
       .inputs = {1, 2},
       .configure = configure_reshape,
       .lower = lower_as_input,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 1}, .int16 = IntegerKernel{.version = 1}},
       .on_complex = OnComplex::ByParts},
      {.type = "SQUEEZE",
       .configure = configure_squeeze,
       .lower = lower_as_input,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 1}, .int16 = IntegerKernel{.version = 1}},
       .on_complex = OnComplex::ByParts},
      {.type = "EXPAND_DIMS",
       .inputs = 2,
       .configure = configure_expand_dims,
       .lower = lower_as_input,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 1}, .int16 = IntegerKernel{.version = 1}},
       .on_complex = OnComplex::ByParts},
      {.type = "SHAPE",
       .configure = configure_shape,
       .lower = [](Lowering& op) { set_integers(op, op.input(0).shape); },
       .has_gradient = false,
       .quantization = {.int8 = IntegerKernel{.version = 1}, .int16 = IntegerKernel{.version = 1}},
       .on_complex = OnComplex::Whole},
      {.type = "RANK",
       .configure = configure_rank,
       .lower = [](Lowering& op) { set_integers(op, {op.input(0).rank()}); },
       .has_gradient = false,
       .on_complex = OnComplex::Whole},
      {.type = "BROADCAST_ARGS",
       .inputs = 2,
       .configure = configure_broadcast_args,
       .lower = [](Lowering& op) { set_integers(op, broadcast_arguments(op)); },
       .has_gradient = false},
  };
}

}  // namespace circlet
