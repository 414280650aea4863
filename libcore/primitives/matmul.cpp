#include "primitives/matmul.h"

#include "primitives/binary.h"
#include "primitives/gradient_rules.h"
#include "primitives/movement.h"
#include "primitives/packing.h"

namespace circlet {
namespace {

using prim::MatMul;
using Axis = MatMul::Axis;
using enum MatMul::Role;

// New operand i is old operand from[i].
MatMul with_roles(const MatMul& product, std::array<MatMul::Role, 3> from, Axis m, Axis n, Axis k) {
  const auto moved = [&](const Axis& axis) {
    return Axis{axis.extent, {axis.stride[from[0]], axis.stride[from[1]], axis.stride[from[2]]}};
  };
  MatMul result{{}, moved(m), moved(n), moved(k)};
  for (const Axis& axis : product.batch) result.batch.push_back(moved(axis));
  return result;
}
MatMul gradient_of_left(const MatMul& p) { return with_roles(p, {Left, Out, Right}, p.m, p.k, p.n); }
MatMul gradient_of_right(const MatMul& p) { return with_roles(p, {Right, Left, Out}, p.k, p.n, p.m); }
MatMul transposed_product(const MatMul& p) { return with_roles(p, {Out, Right, Left}, p.n, p.m, p.k); }

Value contract(MatMul product, Value a, Value b, const Shape& shape, bool over_samples) {
  if (!MatMul::is_unit(product.n, Out)) return contract(transposed_product(product), b, a, shape, over_samples);
  const auto is_summed = [](const Axis& axis) { return axis.extent > 1 && axis.stride[Out] == 0; };
  product.writes_once = !over_samples && std::ranges::none_of(product.batch, is_summed);
  return a.graph->add({.primitive = make_primitive(std::move(product)),
                       .inputs = {a.id, b.id},
                       .shape = shape,
                       .sums_samples = over_samples});
}

// A product reads any layout in which rows or columns are contiguous, and its gradient writes that layout. So a
// transpose of an activation, as attention has them, need not be copied. Returns what to read, and how.
Piece behind_transpose(Value x) {
  const auto* view = x.as<prim::View>();
  if (view != nullptr && x.per_sample() && x.count() > 0 && x.count() == x.input(0).count()) {
    const Shape& strides = view->window.strides;
    const bool has_unit_stride = strides.back() == 1 || strides[strides.size() - 2] == 1;
    if (has_unit_stride && std::ranges::min(strides) > 0) return {x.input(0), view->window};
  }
  return {x, Strided::whole(x.shape())};
}

// The operand as [batch..., rows, columns].
Strided as_matrices(const Strided& operand, Shape batch, bool transposed) {
  batch.insert(batch.end(), operand.shape.end() - 2, operand.shape.end());
  Strided matrices = operand.broadcast(batch);
  if (transposed) {
    std::swap(matrices.shape.back(), matrices.shape[batch.size() - 2]);
    std::swap(matrices.strides.back(), matrices.strides[batch.size() - 2]);
  }
  return matrices;
}

}  // namespace

Value matmul(Value a, Value b, bool transpose_a, bool transpose_b) {
  const auto batch_of = [](Value x) { return Shape(x.shape().begin(), x.shape().end() - 2); };
  Shape shape = *broadcast_shapes(batch_of(a), batch_of(b));
  const Piece first = behind_transpose(a);
  const Piece second = behind_transpose(b);
  const Strided x = as_matrices(first.where, shape, transpose_a);
  const Strided y = as_matrices(second.where, shape, transpose_b);
  const std::size_t row = shape.size();
  const std::size_t column = row + 1;
  shape.insert(shape.end(), {x.shape[row], y.shape[column]});
  const Shape strides = dense_strides(shape);

  MatMul product{.m = {shape[row], {strides[row], x.strides[row], 0}},
                 .n = {shape[column], {1, 0, y.strides[column]}},
                 .k = {x.shape[column], {0, x.strides[column], y.strides[row]}}};
  for (std::size_t axis = 0; axis < row; ++axis) {
    product.batch.push_back({shape[axis], {strides[axis], x.strides[axis], y.strides[axis]}});
  }
  return contract(product, first.value, second.value, shape, false);
}

Value dense(Value x, Value weights, const Shape& shape) {
  const Index units = weights.shape()[0];
  const Index inputs = weights.shape()[1];
  const Index rows = element_count(shape) / std::max<Index>(units, 1);
  if (as_packed_weights(behind_reshapes(weights).node())) {
    // These will be read as codes in the file's layout, which is then their gradient's too.
    return contract({.m = {rows, {units, inputs, 0}}, .n = {units, {1, 0, inputs}}, .k = {inputs, {0, 1, 1}}}, x,
                    weights, shape, false);
  }
  // Products are fastest with the units last, so weights are kept that way.
  const MatMul product{.m = {rows, {units, inputs, 0}}, .n = {units, {1, 0, 1}}, .k = {inputs, {0, 1, units}}};
  return contract(product, x, transpose(weights, {1, 0}), shape, false);
}

void gradient_rule(const MatMul& product, Backward& b) {
  const Value x = b.input(0);
  const Value y = b.input(1);
  const auto sums = [&](Value input) { return b.gradient.per_sample() && !input.per_sample(); };
  if (b.needs(1)) b.give(1, contract(gradient_of_right(product), x, b.gradient, y.shape(), sums(y)));
  if (b.needs(0)) b.give(0, contract(gradient_of_left(product), b.gradient, y, x.shape(), sums(x)));
}

}  // namespace circlet
