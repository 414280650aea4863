// Matrix products: loops over the batch axes, around a call of libkernels/portable/products.c.
#include <fmt/format.h>

#include <algorithm>

#include "backends/c/emitters.h"
#include "backends/c/epilogue.h"
#include "backends/c/loops.h"
#include "backends/c/packed_form.h"

namespace circlet::c {
namespace {

using prim::MatMul;

// The same product, with the batch axes that continue its rows or its terms taken into those.
MatMul with_fewest_calls(MatMul product) {
  const auto extend = [](MatMul::Axis& inner, const MatMul::Axis& outer) {
    kernels::Loop joined;
    joined.append(outer);
    joined.append(inner);
    if (joined.rank == 1) inner = joined.axes[0];
    return joined.rank <= 1;
  };
  for (; !product.batch.empty(); product.batch.pop_back()) {
    const MatMul::Axis& axis = product.batch.back();
    const bool is_taken = axis.extent == 1 || (axis.stride[MatMul::Right] == 0 && extend(product.m, axis)) ||
                          (axis.stride[MatMul::Out] == 0 && !product.packed && extend(product.k, axis));
    if (!is_taken) break;
  }
  return product;
}

Strided first_elements(const MatMul& product, MatMul::Role role) {
  Strided firsts;
  for (const MatMul::Axis& axis : product.batch) {
    firsts.shape.push_back(axis.extent);
    firsts.strides.push_back(axis.stride[role]);
  }
  return firsts;
}

// Whether packed weights meet so few rows that decoding them first would be most of the work.
bool reads_bytes_directly(const MatMul& product) {
  const kernels::PackedMatrix& matrix = product.packed->matrix;
  return product.m.extent < 4 && MatMul::is_unit(product.k, MatMul::Left) && bits_of(matrix.type) == 8 &&
         matrix.block == matrix.columns;
}

// The rows and columns of a packed matrix that are decoded at once.
std::pair<Index, Index> decoded_block(const Packed& packed) {
  return {std::min<Index>(packed.matrix.rows, 16), std::min<Index>(packed.matrix.columns, 32)};
}

void write_products(const MatMul& p, Site& site) {
  using enum MatMul::Role;
  const std::string shape = site.record(
      "Product", fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}}}", p.m.extent, p.n.extent, p.k.extent, p.m.stride[Out],
                             p.m.stride[Left], p.k.stride[Left], p.k.stride[Right], p.n.stride[Right]));
  const char* multiply = MatMul::is_unit(p.n, Right) ? "times_floats" : "times_spaced_floats";
  Loops loops(site);
  const auto moved = [&](const std::string& pointer, MatMul::Role role) {
    const std::string index = loops.index(role);
    return index == "0" ? pointer : fmt::format("{} + {}", pointer, index);
  };
  loops.for_each({first_elements(p, Out), first_elements(p, Left), first_elements(p, Right)}, [&] {
    const std::string left = moved(site.in(0), Left), out = moved(site.out(), Out);
    if (!p.packed) {
      site.call("add_product", {shape, site.routine(multiply), left, moved(site.in(1), Right), out});
    } else if (reads_bytes_directly(p)) {
      site.call("add_byte_product", {shape, left, packed_arguments(site, *p.packed, 1), out});
    } else {
      const auto [rows, columns] = decoded_block(*p.packed);
      site.call("add_packed_product", {shape, site.routine(multiply), left, packed_arguments(site, *p.packed, 1),
                                       site.scratch(), literal(rows), literal(columns), out});
    }
  });
}

}  // namespace

void emit(const MatMul& product, Site& site) {
  if (site.node.count() == 0) return;
  start_sums(site);
  if (product.traits().macs > 0) write_products(with_fewest_calls(product), site);
  finish_sums(site);
}

Index scratch_for(const MatMul& product, const Graph& /*graph*/, const Node& /*node*/, Index /*goal*/) {
  if (!product.packed || reads_bytes_directly(with_fewest_calls(product))) return 0;
  const auto [rows, columns] = decoded_block(*product.packed);
  return rows * columns;
}

}  // namespace circlet::c
