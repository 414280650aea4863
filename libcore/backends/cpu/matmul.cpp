// The kernel of matrix products: as few calls of gemm as the strides allow.
#include "backends/cpu/kernels.h"
#include "kernels/gemm.h"

namespace circlet::cpu {
namespace {

using prim::MatMul;
using Axis = MatMul::Axis;
using enum MatMul::Role;

// The loops of one call: outer ones around a single matrix product.
struct Products {
  kernels::Loop outer;
  Axis m, n, k;
  Index scratch_goal;

  Products(const MatMul& c, const Call& call) : m(c.m), n(c.n), k(c.k), scratch_goal(call.scratch_goal) {
    outer.append({call.samples, {call.output.stride, call.inputs[0].stride, call.inputs[1].stride}});
    for (const Axis& axis : c.batch) outer.append(axis);
    while (outer.rank > 0 && absorb(outer.axes[outer.rank - 1])) --outer.rank;
    if (outer.rank > 0 && call.inputs[1].stride == 0 && makes_more_rows(outer.axes[0])) std::swap(m, outer.axes[0]);
  }

  // Samples become more rows of a dense layer, and more terms of its weights' gradient.
  bool absorb(const Axis& axis) {
    if (axis.stride[Right] == 0 && axis.stride[Out] != 0 && axis.stride[Left] != 0) {
      return (m.extent > 1 || MatMul::is_unit(k, Left)) && extend(m, axis);
    }
    if (axis.stride[Out] == 0 && axis.stride[Left] != 0 && axis.stride[Right] != 0) {
      return (k.extent > 1 || (MatMul::is_unit(m, Left) && MatMul::is_unit(n, Right))) && extend(k, axis);
    }
    return false;
  }

  // A prompt's tokens are samples that each bring a few queries to the same cache, which is then packed once for all.
  bool makes_more_rows(const Axis& axis) const {
    return axis.stride[Right] == 0 && axis.stride[Out] != 0 && axis.stride[Left] != 0 && axis.extent > m.extent &&
           MatMul::is_unit(k, Left);
  }

  static bool extend(Axis& inner, const Axis& axis) {
    kernels::Loop joined;
    joined.append(axis);
    joined.append(inner);
    if (joined.rank == 1) inner = joined.axes[0];
    return joined.rank == 1;
  }

  kernels::Gemm gemm() const {
    const auto row_stride = [](const Axis& rows, const Axis& columns, MatMul::Role role) {
      return std::max({rows.extent > 1 ? rows.stride[role] : 0, columns.extent, Index{1}});
    };
    kernels::Gemm shape{m.extent, n.extent, k.extent, !MatMul::is_unit(k, Left), !MatMul::is_unit(n, Right)};
    shape.lda = shape.transpose_a ? row_stride(k, m, Left) : row_stride(m, k, Left);
    shape.ldb = shape.transpose_b ? row_stride(n, k, Right) : row_stride(k, n, Right);
    shape.ldc = row_stride(m, n, Out);
    shape.scratch_goal = scratch_goal;
    return shape;
  }
};

void multiply(const MatMul& attributes, const Call& call) {
  const Products products(attributes, call);
  const kernels::Gemm shape = products.gemm();
  const std::span outer(products.outer.axes.data(), products.outer.rank);
  Index count = 1;
  bool sums = false;
  for (const Axis& axis : outer) {
    count *= axis.extent;
    sums = sums || axis.stride[Out] == 0;
  }
  // Threads take whole products where there are enough, and else a part of each.
  const bool whole = !sums && count >= call.part.count;
  const auto [begin, end] = whole ? call.part.of(count) : kernels::Range{0, count};
  for (Index product = begin; product < end; ++product) {
    kernels::Loop::PerOperand offset{};
    bool adds = call.accumulate;
    for (Index rest = product, axis = std::ssize(outer) - 1; axis >= 0; rest /= outer[axis--].extent) {
      const Index position = rest % outer[axis].extent;
      for (const MatMul::Role role : {Out, Left, Right}) offset[role] += position * outer[axis].stride[role];
      adds = adds || (position > 0 && outer[axis].stride[Out] == 0);
    }
    float* result = call.out() + offset[Out];
    const float* left = call.in(0) + offset[Left];
    const kernels::Epilogue epilogue = adds ? kernels::Epilogue{.addend = result} : call.epilogue_at(offset[Out]);
    const kernels::Part part = whole ? kernels::Part{} : call.part;
    if (attributes.packed) {
      packed_gemm(shape, left, packed_input(*attributes.packed, call, 1), result, epilogue, call.scratch, part);
    } else {
      gemm(shape, left, call.in(1) + offset[Right], result, epilogue, call.scratch, part);
    }
  }
}

}  // namespace

Kernel kernel_for(const MatMul& product, Site /*site*/) {
  return [&product](const Call& call) { multiply(product, call); };
}

Index scratch_for(const MatMul& product, const Call& call) {
  if (product.packed) return packed_gemm_scratch(Products(product, call).gemm());
  Call single = call;
  single.samples = 1;
  return std::max(gemm_scratch(Products(product, call).gemm()), gemm_scratch(Products(product, single).gemm()));
}

}  // namespace circlet::cpu
