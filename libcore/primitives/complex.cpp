#include "primitives/complex.h"

#include <array>

#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/gradient_rules.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

Value add_fourier(const prim::Fourier& transform, Value x, const Shape& shape) {
  return x.graph->add({make_primitive(transform), {x.id}, shape});
}

// From [rows, length] to [rows, length / 2 + 1, 2].
Value transformed_rows(Value x) {
  const Index rows = x.shape()[0], length = x.shape()[1];
  const Index bins = length / 2 + 1;
  constexpr Index least = prim::Fourier::least_real_length;
  if (length >= least) return add_fourier({.length = length, .of_reals = true}, x, {rows, bins, 2});
  // Padding with zeros only puts further frequencies between the wanted ones.
  const Value finer = transformed_rows(pad(x, {0, 0}, {0, least - length}));
  return view(finer, Strided::whole(finer.shape()).sliced(1, 0, bins, least / length));
}

// Along axis 1 of [planes, length, columns, 2].
Value transformed_columns(Value pairs) {
  const Index length = pairs.shape()[1];
  if (length == 1) return pairs;
  const Shape swap{0, 2, 1, 3};
  const Value columns = transpose(pairs, swap);
  return transpose(add_fourier({.length = length}, columns, columns.shape()), swap);
}

}  // namespace

Shape shape_with_parts(Shape shape) {
  shape.insert(shape.begin(), 2);
  return shape;
}

Value complex_of(Value real, Value imaginary) {
  const Shape row{1, real.count()};
  return reshape(concatenate(std::array{reshape(real, row), reshape(imaginary, row)}, 0),
                 shape_with_parts(real.shape()));
}

Value part_of(Value complex, ComplexPart part) {
  const Value row = slice(reshape(complex, {2, complex.count() / 2}), 0, part == ComplexPart::Real ? 0 : 1, 1);
  return reshape(row, Shape(complex.shape().begin() + 1, complex.shape().end()));
}

Value complex_from_pairs(Value pairs) {
  const Shape shape(pairs.shape().begin(), pairs.shape().end() - 1);
  const Value columns = reshape(pairs, {pairs.count() / 2, 2});
  const Value real = reshape(slice(columns, 1, 0, 1), shape);
  return complex_of(real, reshape(slice(columns, 1, 1, 1), shape));
}

Value pairs_of(Value complex) {
  const Value real = part_of(complex, ComplexPart::Real), imaginary = part_of(complex, ComplexPart::Imaginary);
  const Shape column{real.count(), 1};
  Shape shape = real.shape();
  shape.push_back(2);
  return reshape(concatenate(std::array{reshape(real, column), reshape(imaginary, column)}, 1), shape);
}

Value real_fourier_2d(Value x) {
  Shape shape = x.shape();
  const Index height = shape[shape.size() - 2], width = shape.back();
  const Index bins = shape.back() = width / 2 + 1;
  const Index rows = x.count() / width;
  const Value pairs = reshape(transformed_rows(reshape(x, {rows, width})), {rows / height, height, bins, 2});
  shape.push_back(2);
  return complex_from_pairs(reshape(transformed_columns(pairs), shape));
}

// The adjoint is the unscaled inverse. That of reals also counts each frequency's mirror image, which only the first
// and the last lack.
void gradient_rule(const prim::Fourier& transform, Backward& b) {
  Value gradient = b.gradient;
  if (transform.of_reals) {
    std::vector<float> shares(transform.length / 2 + 1, 0.5F);
    shares.front() = shares.back() = 1;
    const Shape column{std::ssize(shares), 1};
    gradient = gradient * constant(*gradient.graph, std::move(shares), column);
  }
  b.give(0, add_fourier({transform.length, transform.of_reals, true}, gradient, b.input(0).shape()));
}

}  // namespace circlet
