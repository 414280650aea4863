// Operators that make a tensor from a few numbers.
#include <array>
#include <cmath>

#include "ops/layout.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/tabulate.h"

namespace circlet {
namespace {

void configure_fill(Op& op) {
  require_same_type(op.output(), op.input(1));
  require_element_count(op.input(1), 1);
  op.set_shape(shape_operand(op, 0));
}

void lower_fill(Lowering& op) { op.set(broadcast_to(reshape(op.value(1), {}), op.output_shape())); }

void lower_zeros_like(Lowering& op) { op.set(zeros(op.graph(), op.output_shape(), element_of(op.output().tensor))); }

template <class T>
void require_progress(T start, T limit, T delta) {
  require((delta > 0 && start <= limit) || (delta < 0 && start >= limit), Code::BadOption,
          "steps of {} do not lead from {} to {}", delta, start, limit);
}

// Unsigned, where the distance between any two integers fits.
Index range_length(Index start, Index limit, Index delta) {
  require_progress(start, limit, delta);
  const auto distance = [](Index a, Index b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  if (start == limit) return 0;
  const std::uint64_t length = (distance(start, limit) - 1) / distance(delta, 0) + 1;
  return static_cast<Index>(std::min<std::uint64_t>(length, std::numeric_limits<Index>::max()));
}

Index range_length(float start, float limit, float delta) {
  require_progress(start, limit, delta);
  const float length = std::ceil((limit - start) / delta);
  require(length <= static_cast<float>(limits::tensor_elements), Code::LimitExceeded,
          "the range has {} elements; the limit is {}", length, limits::tensor_elements);
  return static_cast<Index>(length);
}

void configure_range(Op& op) {
  const Operand start = op.input(0);
  require_type(start, {TensorType::Int32, TensorType::Int64, TensorType::Float32});
  require_same_type(op.output(), start);
  for (int i = 0; i < 3; ++i) require_scalar_like(op, i, start);
  const std::array integers{op.constant(0)[0], op.constant(1)[0], op.constant(2)[0]};
  if (is_integer(start.type())) {
    op.set_shape({range_length(integers[0], integers[1], integers[2])});
    return;
  }
  // Floats that the file does not store are known only to the lowering, which then gives the shape.
  std::array<float, 3> reals{};
  for (int i = 0; i < 3; ++i) {
    const Bytes data = op.model().data_of(op.input(i).tensor);
    if (data.size() != sizeof(float)) return;
    decode(TensorType::Float32, data.data(), std::span(&reals[i], 1));
  }
  op.set_shape({range_length(reals[0], reals[1], reals[2])});
}

void lower_range(Lowering& op) {
  if (!op.value(0).is_real()) {
    // The product may wrap, though the sum never does.
    const auto start = static_cast<std::uint64_t>(op.constant(0)[0]);
    const auto delta = static_cast<std::uint64_t>(op.constant(2)[0]);
    op.set(tabulate_integers(op.graph(), op.output_shape()[0],
                             [=](Index i) { return static_cast<Index>(start + i * delta); }));
    return;
  }
  const float start = op.folded(op.value(0))[0];
  const float delta = op.folded(op.value(2))[0];
  op.set_shape({range_length(start, op.folded(op.value(1))[0], delta)});
  op.set(
      tabulate_reals(op.graph(), op.output_shape()[0], [=](Index i) { return start + static_cast<float>(i) * delta; }));
}

int one_hot_axis(const Op& op) { return axis_in(op.options().integer("axis", -1), op.input(0).rank() + 1); }

// Inputs: indexes, depth, the value for on and the value for off.
void configure_one_hot(Op& op) {
  require_index_type(op.input(0));
  require_same_type(op.output(), op.input(2));
  for (const int value : {2, 3}) require_scalar_like(op, value, op.input(2));
  const int axis = one_hot_axis(op);
  const Index depth = integer_operand(op, 1);
  require(depth >= 0, Code::BadOption, "the depth is {}; expected 0 or more", depth);
  op.set_shape(with_axis(op.input(0).shape, axis, depth));
}

void lower_one_hot(Lowering& op) {
  const int axis = one_hot_axis(op);
  const Value indexes = reshape(op.value(0), with_axis(op.input(0).shape, axis, 1));
  const Value classes = along_axis(iota(op.graph(), op.output_shape()[axis]), axis, indexes.rank());
  op.set(select(equal(indexes, classes), reshape(op.value(2), {}), reshape(op.value(3), {})));
}

}  // namespace

Family generators_operators() {
  return {
      {.type = "FILL",
       .inputs = 2,
       .configure = configure_fill,
       .lower = lower_fill,
       .quantization = {.tie = Tie{.inputs = {1}}}},
      {.type = "ZEROS_LIKE",
       .configure = configure_like_input,
       .lower = lower_zeros_like,
       .has_gradient = false,
       .on_complex = OnComplex::ByParts},
      {.type = "RANGE",
       .inputs = 3,
       .configure = configure_range,
       .lower = lower_range,
       .has_gradient = false,
       .quantization = {.delicate_inputs = InputSet::all()}},
      {.type = "ONE_HOT",
       .inputs = 4,
       .options = "OneHotOptions",
       .configure = configure_one_hot,
       .lower = lower_one_hot},
  };
}

}  // namespace circlet
