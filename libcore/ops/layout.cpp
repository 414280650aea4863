#include "ops/layout.h"

namespace circlet {

void require_index_vector(const Op& op, int position, Index length) {
  require_index_type(op.input(position));
  require_shape(op.input(position), {length});
}

void require_scalar_like(const Op& op, int position, const Operand& like) {
  require_same_type(op.input(position), like);
  require_element_count(op.input(position), 1);
}

Index integer_operand(const Op& op, int position) {
  require_index_type(op.input(position));
  require_element_count(op.input(position), 1);
  return op.constant(position)[0];
}

Shape shape_operand(const Op& op, int position) {
  const Operand operand = op.input(position);
  require_index_type(operand);
  require_rank(operand, 1);
  if (operand.count() > limits::rank) {
    fail(Code::LimitExceeded, "{} gives {} axes; the limit is {}", operand.label(), operand.count(), limits::rank);
  }
  Shape shape = op.constant(position);
  for (const Index size : shape) {
    if (size < 0)
      fail(Code::BadOption, "{} is {}; expected 0 or more for each axis", operand.label(), to_string(shape));
  }
  return shape;
}

Margins margins_operand(const Op& op, int position, int axes) {
  const Operand operand = op.input(position);
  require_index_type(operand);
  require_shape(operand, {axes, 2});
  const Shape pairs = op.constant(position);
  Margins margins;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i] < 0 || pairs[i] > limits::tensor_elements) {
      fail(Code::BadOption, "{} has {} in row {}; expected 0 to {}", operand.label(), pairs[i], i / 2,
           limits::tensor_elements);
    }
    (i % 2 == 0 ? margins.before : margins.after).push_back(pairs[i]);
  }
  return margins;
}

Shape axes_of(const Shape& shape, Index first, Index end) { return {shape.begin() + first, shape.begin() + end}; }

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape with_axis(Shape shape, int axis, Index size) {
  shape.insert(shape.begin() + axis, size);
  return shape;
}

Shape without_axis(Shape shape, int axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

}  // namespace circlet
