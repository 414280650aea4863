// Operators that reorder or repeat elements.
#include <algorithm>
#include <numeric>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gather.h"
#include "primitives/movement.h"
#include "primitives/tabulate.h"

namespace circlet {
namespace {

// Input 1, as axes of input 0.
Shape distinct_axes(const Op& op) {
  Shape axes;
  for (const Index entry : op.constant(1)) {
    const int axis = axis_in(entry, op.input(0).rank());
    require(std::ranges::count(axes, axis) == 0, Code::BadOption, "axis {} is listed twice; expected it once", axis);
    axes.push_back(axis);
  }
  return axes;
}

void configure_transpose(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_index_vector(op, 1, x.rank());
  op.set_shape(Strided::whole(x.shape).permuted(distinct_axes(op)).shape);
}

void lower_transpose(Lowering& op) { op.set(transpose(op.value(0), distinct_axes(op))); }

void configure_reverse(Op& op) {
  configure_like_input(op);
  require_index_type(op.input(1));
  require_rank(op.input(1), 0, 1);
  distinct_axes(op);
}

void lower_reverse(Lowering& op) {
  const Shape& shape = op.output_shape();
  Strided window = Strided::whole(shape);
  for (const Index axis : distinct_axes(op)) {
    window = window.sliced(static_cast<int>(axis), shape[axis] - 1, shape[axis], -1);
  }
  op.set(view(op.value(0), window));
}

int option_axis(const Op& op, std::string_view name) { return axis_in(op.options().integer(name), op.input(0).rank()); }

void configure_reverse_sequence(Op& op) {
  configure_like_input(op);
  const int batch = option_axis(op, "batch_dim");
  require(batch != option_axis(op, "seq_dim"), Code::BadOption,
          "batch_dim and seq_dim are both {}; expected different axes", batch);
  require_index_vector(op, 1, op.input(0).shape[batch]);
}

// A gather with one row of indexes for each sequence, for which the batch axis has to come before the time axis.
void lower_reverse_sequence(Lowering& op) {
  const int batch = option_axis(op, "batch_dim");
  const int time = option_axis(op, "seq_dim");
  Shape order(op.input(0).rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[batch]);
  const Value x = transpose(op.value(0), order);
  const Shape& shape = x.shape();
  const Index axis = order[time];

  const Value lengths = along_axis(op.value(1), 0, 2);
  const Value steps = iota(op.graph(), shape[axis]);
  const Value sources = select(less(steps, lengths), lengths - scalar(steps, 1) - steps, steps);
  const Indexing indexing{shape[0], element_count(axes_of(shape, 1, axis)), shape[axis], shape[axis],
                          element_count(axes_of(shape, axis + 1))};
  op.set(transpose(gather(x, sources, indexing, shape), order));
}

void configure_broadcast_to(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  const Shape shape = shape_operand(op, 1);
  require_rank(x, 0, static_cast<int>(shape.size()));
  if (broadcast_shapes(x.shape, shape) != shape) {
    fail(Code::ShapeMismatch, "{} has shape {}, which does not broadcast to {}", x.label(), to_string(x.shape),
         to_string(shape));
  }
  op.set_shape(shape);
}

void lower_broadcast_to(Lowering& op) { op.set(broadcast_to(op.value(0), op.output_shape())); }

void configure_tile(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_index_vector(op, 1, x.rank());
  Shape shape = shape_operand(op, 1);
  std::ranges::transform(shape, x.shape, shape.begin(), product);
  op.set_shape(shape);
}

// An axis at a time, from the last: all at once could take twice the axes that a tensor may have.
void lower_tile(Lowering& op) {
  const Shape& shape = op.output_shape();
  Value x = op.value(0);
  if (element_count(shape) == 0) {
    op.set(view(x, Strided::whole(shape)));
    return;
  }
  const Shape multiples = op.constant(1);
  for (Index axis = std::ssize(multiples); axis-- > 0;) {
    if (multiples[axis] == 1) continue;
    const Index outer = element_count(axes_of(op.input(0).shape, 0, axis));
    const Index inner = x.count() / outer;
    x = view(x, {{outer, multiples[axis], inner}, {inner, 0, 1}});
  }
  op.set(x);
}

// The main diagonals of a stack of matrices.
Strided diagonals_of(const Shape& shape) {
  Strided diagonals = Strided::whole(shape);
  diagonals.shape.pop_back();
  diagonals.strides.pop_back();
  diagonals.shape.back() = std::min(diagonals.shape.back(), shape.back());
  diagonals.strides.back() += 1;
  return diagonals;
}

Value on_diagonals(Value values, const Shape& shape) {
  const Piece piece{values, diagonals_of(shape)};
  return assemble(shape, {&piece, 1});
}

void configure_matrix_diag(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_rank(x, 1, limits::rank);
  op.set_shape(joined(x.shape, {x.shape.back()}));
}

void lower_matrix_diag(Lowering& op) { op.set(on_diagonals(op.value(0), op.output_shape())); }

void configure_matrix_set_diag(Op& op) {
  const Operand x = op.input(0);
  configure_like_input(op);
  require_same_type(op.input(1), x);
  require_rank(x, 2, limits::rank);
  require_shape(op.input(1), diagonals_of(x.shape).shape);
}

void lower_matrix_set_diag(Lowering& op) {
  const Shape& shape = op.output_shape();
  const Value rows = along_axis(iota(op.graph(), shape[shape.size() - 2]), 0, 2);
  op.set(select(equal(rows, iota(op.graph(), shape.back())), on_diagonals(op.value(1), shape), op.value(0)));
}

}  // namespace

Family rearranging_operators() {
  return {
      {.type = "TRANSPOSE",
       .inputs = 2,
       .configure = configure_transpose,
       .lower = lower_transpose,
       .quantization = {.tie = Tie{},
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 5, .release = "2.4.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "REVERSE_V2",
       .inputs = 2,
       .configure = configure_reverse,
       .lower = lower_reverse,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 3, .release = "2.5.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "REVERSE_SEQUENCE",
       .inputs = 2,
       .options = "ReverseSequenceOptions",
       .configure = configure_reverse_sequence,
       .lower = lower_reverse_sequence,
       .quantization = {.tie = Tie{}}},
      {.type = "BROADCAST_TO",
       .inputs = 2,
       .configure = configure_broadcast_to,
       .lower = lower_broadcast_to,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 3, .release = "2.5.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "TILE",
       .inputs = 2,
       .configure = configure_tile,
       .lower = lower_tile,
       .quantization = {.tie = Tie{}, .int8 = IntegerKernel{.version = 3, .release = "2.8.0"}},
       .on_complex = OnComplex::ByParts},
      {.type = "MATRIX_DIAG", .configure = configure_matrix_diag, .lower = lower_matrix_diag},
      {.type = "MATRIX_SET_DIAG", .inputs = 2, .configure = configure_matrix_set_diag, .lower = lower_matrix_set_diag},
  };
}

}  // namespace circlet
