#include "primitives/binary.h"

#include "primitives/constant.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using BinaryFunction = kernels::Binary;

bool is_comparison(BinaryFunction function) { return function >= BinaryFunction::Equal; }

Strided spread(Value x, const Shape& shape) { return Strided::whole(x.shape()).broadcast(shape); }

Primitive::Traits binary_traits(BinaryFunction function, bool real) {
  const bool smooth = real && !is_comparison(function) && function != BinaryFunction::FloorDivide;
  return {.name = "binary",
          .differentiable = smooth ? InputSet{0, 1} : InputSet{},
          .overwrites = {0, 1},
          .fuses = real ? Fuses::Clamp : Fuses::Nothing};
}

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

class Select : public Primitive {
 public:
  Select(const Shape& shape, Value condition, Value a, Value b)
      : Primitive({.name = "select", .differentiable = {1, 2}, .overwrites = {1, 2}}),
        nest_{Strided::whole(shape), spread(condition, shape), spread(a, shape), spread(b, shape)},
        element_(a.node().element) {}

  void run(const Call& call) const override {
    with_type(element_, [&]<class T>(T) {
      kernels::select(nest_.for_call(call), call.out<T>(), call.in(0), call.in<T>(1), call.in<T>(2));
    });
  }

  void gradient(Backward& b) const override {
    const Value zero = scalar(b.gradient, 0);
    if (b.needs(1)) b.give(1, sum_to(select(b.input(0), b.gradient, zero), b.input(1)));
    if (b.needs(2)) b.give(2, sum_to(select(b.input(0), zero, b.gradient), b.input(2)));
  }

 private:
  Nest nest_;
  Element element_;
};

Shape common_shape(const Shape& a, const Shape& b) {
  std::optional<Shape> shape = broadcast_shapes(a, b);
  if (!shape) fail(Code::ShapeMismatch, "shapes {} and {} do not broadcast", to_string(a), to_string(b));
  return std::move(*shape);
}

}  // namespace

Binary::Binary(BinaryFunction binary, const Shape& shape, Value a, Value b)
    : Primitive(binary_traits(binary, a.is_real())),
      function(binary),
      nest_{Strided::whole(shape), spread(a, shape), spread(b, shape)},
      element_(a.node().element) {}

void Binary::run(const Call& call) const {
  if (element_ == Element::Real) {
    kernels::binary(function, nest_.for_call(call), call.out(), call.in(0), call.in(1), call.epilogue.clamp);
  } else {
    kernels::binary(function, nest_.for_call(call), call.out<Index>(), call.in<Index>(0), call.in<Index>(1));
  }
}

void Binary::gradient(Backward& b) const {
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
  const Value result = a.graph->add({.primitive = std::make_shared<Binary>(function, shape, a, b),
                                     .inputs = {a.id, b.id},
                                     .shape = shape,
                                     .element = a.node().element});
  return is_comparison(function) ? convert(result, Element::Real) : result;
}

Value select(Value condition, Value if_true, Value if_false) {
  const Shape shape = common_shape(condition.shape(), common_shape(if_true.shape(), if_false.shape()));
  return condition.graph->add({.primitive = std::make_shared<Select>(shape, condition, if_true, if_false),
                               .inputs = {condition.id, if_true.id, if_false.id},
                               .shape = shape,
                               .element = if_true.node().element});
}

}  // namespace circlet
