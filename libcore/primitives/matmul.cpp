#include "primitives/matmul.h"

#include "kernels/gemm.h"
#include "primitives/binary.h"
#include "primitives/movement.h"

namespace circlet {
namespace {

using Axis = kernels::Loop::Axis;
enum Role { out, left, right };  // indexes of an axis's strides

// out[batch, m, n] = sum over k of left[batch, m, k] right[batch, k, n], by each operand's strides. In this form a
// gradient is the same contraction with the roles exchanged, and a batch axis where out does not move is summed over.
struct Contraction {
  std::vector<Axis> batch;
  Axis m, n, k;

  // New operand i is old operand from[i].
  Contraction with_roles(std::array<Role, 3> from, Axis new_m, Axis new_n, Axis new_k) const {
    const auto moved = [&](const Axis& axis) {
      return Axis{axis.extent, {axis.stride[from[0]], axis.stride[from[1]], axis.stride[from[2]]}};
    };
    Contraction result{{}, moved(new_m), moved(new_n), moved(new_k)};
    for (const Axis& axis : batch) result.batch.push_back(moved(axis));
    return result;
  }
  Contraction gradient_of_left() const { return with_roles({left, out, right}, m, k, n); }
  Contraction gradient_of_right() const { return with_roles({right, left, out}, k, n, m); }
  Contraction transposed() const { return with_roles({out, right, left}, n, m, k); }

  Index macs() const {
    Shape extents{m.extent, n.extent, k.extent};
    for (const Axis& axis : batch) extents.push_back(axis.extent);
    return element_count(extents);
  }
};

bool is_unit(const Axis& axis, Role role) { return axis.extent <= 1 || axis.stride[role] == 1; }

// The loops of one call: outer ones around a single matrix product.
struct Products {
  kernels::Loop outer;
  Axis m, n, k;

  Products(const Contraction& c, const Call& call) : m(c.m), n(c.n), k(c.k) {
    outer.append({call.samples, {call.output.stride, call.inputs[0].stride, call.inputs[1].stride}});
    for (const Axis& axis : c.batch) outer.append(axis);
    while (outer.rank > 0 && absorb(outer.axes[outer.rank - 1])) --outer.rank;
  }

  // Samples become more rows of a dense layer, and more terms of its weights' gradient.
  bool absorb(const Axis& axis) {
    if (axis.stride[right] == 0 && axis.stride[out] != 0 && axis.stride[left] != 0) {
      return (m.extent > 1 || is_unit(k, left)) && extend(m, axis);
    }
    if (axis.stride[out] == 0 && axis.stride[left] != 0 && axis.stride[right] != 0) {
      return (k.extent > 1 || (is_unit(m, left) && is_unit(n, right))) && extend(k, axis);
    }
    return false;
  }

  static bool extend(Axis& inner, const Axis& axis) {
    kernels::Loop joined;
    joined.append(axis);
    joined.append(inner);
    if (joined.rank == 1) inner = joined.axes[0];
    return joined.rank == 1;
  }

  kernels::Gemm gemm() const {
    const auto row_stride = [](const Axis& rows, const Axis& columns, Role role) {
      return std::max({rows.extent > 1 ? rows.stride[role] : 0, columns.extent, Index{1}});
    };
    kernels::Gemm shape{m.extent, n.extent, k.extent, !is_unit(k, left), !is_unit(n, right)};
    shape.lda = shape.transpose_a ? row_stride(k, m, left) : row_stride(m, k, left);
    shape.ldb = shape.transpose_b ? row_stride(n, k, right) : row_stride(k, n, right);
    shape.ldc = row_stride(m, n, out);
    return shape;
  }
};

Value contract(const Contraction& contraction, Value a, Value b, const Shape& shape, bool over_samples);

class MatMul : public Primitive {
 public:
  MatMul(Contraction contraction, bool plain_output)
      : Primitive({.name = "matmul",
                   .differentiable = {0, 1},
                   .fuses = plain_output ? Fuses::Everything : Fuses::Nothing,
                   .channels = contraction.n.extent,
                   .macs = contraction.macs()}),
        contraction_(std::move(contraction)) {}

  Index scratch(const Call& call) const override {
    Call single = call;
    single.samples = 1;
    return std::max(gemm_scratch(Products(contraction_, call).gemm()),
                    gemm_scratch(Products(contraction_, single).gemm()));
  }

  void run(const Call& call) const override {
    const Products products(contraction_, call);
    const kernels::Gemm shape = products.gemm();
    const std::span outer(products.outer.axes.data(), products.outer.rank);
    Index count = 1;
    bool sums = false;
    for (const Axis& axis : outer) {
      count *= axis.extent;
      sums = sums || axis.stride[out] == 0;
    }
    // Threads take whole products where there are enough, and else a part of each.
    const bool whole = !sums && count >= call.part.count;
    const auto [begin, end] = whole ? call.part.of(count) : kernels::Range{0, count};
    for (Index product = begin; product < end; ++product) {
      kernels::Loop::PerOperand offset{};
      bool adds = call.accumulate;
      for (Index rest = product, axis = std::ssize(outer) - 1; axis >= 0; rest /= outer[axis--].extent) {
        const Index position = rest % outer[axis].extent;
        for (const Role role : {out, left, right}) offset[role] += position * outer[axis].stride[role];
        adds = adds || (position > 0 && outer[axis].stride[out] == 0);
      }
      float* result = call.out() + offset[out];
      kernels::gemm(shape, call.in(0) + offset[left], call.in(1) + offset[right], result,
                    adds ? kernels::Epilogue{.addend = result} : call.epilogue_at(offset[out]), call.scratch,
                    whole ? kernels::Part{} : call.part);
    }
  }

  void gradient(Backward& b) const override {
    const Value x = b.input(0);
    const Value y = b.input(1);
    const auto sums = [&](Value input) { return b.gradient.per_sample() && !input.per_sample(); };
    if (b.needs(1)) b.give(1, contract(contraction_.gradient_of_right(), x, b.gradient, y.shape(), sums(y)));
    if (b.needs(0)) b.give(0, contract(contraction_.gradient_of_left(), b.gradient, y, x.shape(), sums(x)));
  }

 private:
  Contraction contraction_;
};

Value contract(const Contraction& contraction, Value a, Value b, const Shape& shape, bool over_samples) {
  if (!is_unit(contraction.n, out)) return contract(contraction.transposed(), b, a, shape, over_samples);
  const auto is_summed = [](const Axis& axis) { return axis.extent > 1 && axis.stride[out] == 0; };
  const bool plain_output = !over_samples && std::ranges::none_of(contraction.batch, is_summed);
  return a.graph->add({.primitive = std::make_shared<MatMul>(contraction, plain_output),
                       .inputs = {a.id, b.id},
                       .shape = shape,
                       .sums_samples = over_samples});
}

// A product reads any layout in which rows or columns are contiguous, and its gradient writes that layout. So a
// transpose of an activation, as attention has them, need not be copied. Returns what to read, and how.
Piece behind_transpose(Value x) {
  const auto* view = x.as<View>();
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

  Contraction contraction{.m = {shape[row], {strides[row], x.strides[row], 0}},
                          .n = {shape[column], {1, 0, y.strides[column]}},
                          .k = {x.shape[column], {0, x.strides[column], y.strides[row]}}};
  for (std::size_t axis = 0; axis < row; ++axis) {
    contraction.batch.push_back({shape[axis], {strides[axis], x.strides[axis], y.strides[axis]}});
  }
  return contract(contraction, first.value, second.value, shape, false);
}

Value dense(Value x, Value weights, const Shape& shape) {
  const Index units = weights.shape()[0];
  const Index inputs = weights.shape()[1];
  const Index rows = element_count(shape) / std::max<Index>(units, 1);
  // Products are fastest with the units last, so weights are kept that way.
  const Contraction contraction{.m = {rows, {units, inputs, 0}}, .n = {units, {1, 0, 1}}, .k = {inputs, {0, 1, units}}};
  return contract(contraction, x, transpose(weights, {1, 0}), shape, false);
}

}  // namespace circlet
