#include "ops/checks.h"

#include <algorithm>

#include "ops/fused_activation.h"
#include "primitives/binary.h"

namespace circlet {

void require_type(const Operand& operand, std::initializer_list<TensorType> allowed) {
  if (std::ranges::find(allowed, operand.type()) != allowed.end()) return;
  std::string expected;
  for (const TensorType type : allowed) expected += (expected.empty() ? "" : " or ") + to_string(type);
  fail(Code::TypeMismatch, "{} is {}; expected {}", operand.label(), to_string(operand.type()), expected);
}

void require_same_type(const Operand& operand, const Operand& like) {
  if (operand.type() == like.type()) return;
  fail(Code::TypeMismatch, "{} is {}; expected {}, as {} is", operand.label(), to_string(operand.type()),
       to_string(like.type()), like.label());
}

void require_index_type(const Operand& operand) { require_type(operand, {TensorType::Int32, TensorType::Int64}); }

void require_real(const Operand& operand) {
  const bool has_own_scales = operand.type() == TensorType::MxInt8 || operand.type() == TensorType::MxFp4 ||
                              operand.tensor.has_quantization_scheme();
  if (is_float(operand.type()) || is_float8(operand.type()) || operand.tensor.quantized() || has_own_scales) return;
  fail(Code::TypeMismatch, "{} is {}{}; expected a float, or an integer with a scale", operand.label(),
       to_string(operand.type()), is_integer(operand.type()) ? " without a scale" : "");
}

void require_rank(const Operand& operand, int rank) { require_rank(operand, rank, rank); }

void require_rank(const Operand& operand, int least, int most) {
  if (operand.rank() >= least && operand.rank() <= most) return;
  const std::string expected = least == most ? fmt::format("{}", least) : fmt::format("{} to {}", least, most);
  fail(Code::RankMismatch, "{} has shape {}, of rank {}; expected rank {}", operand.label(), to_string(operand.shape),
       operand.rank(), expected);
}

void require_shape(const Operand& operand, const Shape& shape) {
  if (operand.shape == shape) return;
  fail(operand.shape.size() == shape.size() ? Code::ShapeMismatch : Code::RankMismatch, "{} has shape {}; expected {}",
       operand.label(), to_string(operand.shape), to_string(shape));
}

void require_element_count(const Operand& operand, Index count) {
  if (operand.count() == count) return;
  fail(Code::ShapeMismatch, "{} has shape {}; expected {} element{}", operand.label(), to_string(operand.shape), count,
       count == 1 ? "" : "s");
}

int axis_in(Index axis, int rank) {
  require(axis >= -rank && axis < rank, Code::BadOption, "the axis is {}; expected one from {} to {}", axis, -rank,
          rank - 1);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Index positive_option(const Op& op, std::string_view name) {
  const Index value = op.options().integer(name);
  require(value > 0, Code::BadOption, "{} is {}; expected 1 or more", name, value);
  return value;
}

Shape broadcast_operands(const Operand& a, const Operand& b) {
  std::optional<Shape> shape = broadcast_shapes(a.shape, b.shape);
  if (!shape) {
    fail(Code::ShapeMismatch, "{} has shape {}, which does not broadcast with {} of {}", b.label(), to_string(b.shape),
         to_string(a.shape), a.label());
  }
  return std::move(*shape);
}

void configure_like_input(Op& op) {
  require_same_type(op.output(), op.input(0));
  op.set_shape(op.input(0).shape);
}

void configure_real_function(Op& op) {
  configure_like_input(op);
  require_real(op.input(0));
  require_real(op.output());
}

void configure_broadcasting(Op& op) {
  require_same_type(op.input(1), op.input(0));
  require_same_type(op.output(), op.input(0));
  check_fused_activation(op);
  op.set_shape(broadcast_operands(op.input(0), op.input(1)));
}

}  // namespace circlet
