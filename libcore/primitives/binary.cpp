#include "primitives/binary.h"

#include "primitives/constant.h"
#include "primitives/gradient_rules.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using BinaryFunction = kernels::Binary;

// The output's derivative with respect to input 0 or 1, for the functions where it is more than a sign.
Value derivative(BinaryFunction function, int position, Value a, Value b, Value y) {
  const bool first = position == 0;
  switch (function) {
    case BinaryFunction::Multiply: return first ? b : a;
    case BinaryFunction::Divide: return first ? scalar(b, 1) / b : -(y / b);
    case BinaryFunction::SquaredDifference: return affine(a - b, first ? 2 : -2);
    // At a tie the first operand takes the gradient, as in TensorFlow.
    case BinaryFunction::Maximum: return first ? less_equal(b, a) : less(a, b);
    case BinaryFunction::Minimum: return first ? less_equal(a, b) : less(b, a);
    case BinaryFunction::Power:
      // The limits at 0: a constant a^0 has no slope, and 0^b has none in b.
      if (first) return select(b, b * binary(BinaryFunction::Power, a, affine(b, 1, -1)), scalar(a, 0));
      return y * unary(kernels::Unary::Log, select(less(scalar(a, 0), a), a, scalar(a, 1)));
    case BinaryFunction::FloorModulo: return first ? Value{} : -binary(BinaryFunction::FloorDivide, a, b);
    case BinaryFunction::Atan2: return (first ? b : -a) / (a * a + b * b);
    default: return {};
  }
}

Shape common_shape(const Shape& a, const Shape& b) {
  std::optional<Shape> shape = broadcast_shapes(a, b);
  if (!shape) fail(Code::ShapeMismatch, "shapes {} and {} do not broadcast", to_string(a), to_string(b));
  return std::move(*shape);
}

}  // namespace

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    const Index other = shorter[shorter.size() - back];
    Index& size = result[result.size() - back];
    if (size != other && size != 1 && other != 1) return std::nullopt;
    if (size == 1) size = other;
  }
  return result;
}

Value binary(BinaryFunction function, Value a, Value b) {
  if (a.is_real() != b.is_real()) fail(Code::Internal, "an elementwise node mixes floats and integers");
  const Shape shape = common_shape(a.shape(), b.shape());
  const prim::Binary attributes{function, shape};
  const Value result = a.graph->add(
      {.primitive = make_primitive(attributes), .inputs = {a.id, b.id}, .shape = shape, .element = a.node().element});
  return attributes.compares() ? convert(result, Element::Real) : result;
}

Value select(Value condition, Value if_true, Value if_false) {
  const Shape shape = common_shape(condition.shape(), common_shape(if_true.shape(), if_false.shape()));
  return condition.graph->add({.primitive = make_primitive(prim::Select{}),
                               .inputs = {condition.id, if_true.id, if_false.id},
                               .shape = shape,
                               .element = if_true.node().element});
}

void gradient_rule(const prim::Binary& binary, Backward& b) {
  const BinaryFunction function = binary.function;
  for (const int position : {1, 0}) {
    if (!b.needs(position)) continue;
    const Value input = b.input(position);
    if (const Value slope = derivative(function, position, b.input(0), b.input(1), b.output)) {
      b.give(position, sum_products_to(b.gradient, slope, input));
    } else {
      b.give(position, sum_to(function == BinaryFunction::Subtract && position == 1 ? -b.gradient : b.gradient, input));
    }
  }
}

void gradient_rule(const prim::Select& /*select*/, Backward& b) {
  const Value zero = scalar(b.gradient, 0);
  if (b.needs(1)) b.give(1, sum_to(select(b.input(0), b.gradient, zero), b.input(1)));
  if (b.needs(2)) b.give(2, sum_to(select(b.input(0), zero, b.gradient), b.input(2)));
}

}  // namespace circlet
