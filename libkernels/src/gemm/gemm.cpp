// Matrix products: the choice between OpenBLAS and our tiles, and the cache blocking around the tiles.
#include "kernels/gemm.h"

#include <climits>

#include "gemm/blas.h"
#include "gemm/contraction.h"
#include "gemm/pack.h"

namespace circlet::kernels {
namespace {

constexpr Index depth_block = 128;  // a panel of b this deep is 32 KiB, and stays in the first-level cache
constexpr Index row_block = 768;    // a block of a this tall stays in the second

struct Product {
  Gemm shape;
  const float* a;
  const float* b;
  float* c;
  Epilogue epilogue;

  Index a_row_stride() const { return shape.transpose_a ? 1 : shape.lda; }
  Index a_depth_stride() const { return shape.transpose_a ? shape.lda : 1; }

  Product block(Range rows, Range columns) const {
    Product result = *this;
    result.shape.m = rows.size();
    result.shape.n = columns.size();
    const Index offset = rows.begin * shape.ldc + columns.begin;
    result.a += rows.begin * a_row_stride();
    result.b += columns.begin * (shape.transpose_b ? shape.ldb : 1);
    result.c += offset;
    result.epilogue = shifted(epilogue, offset, columns.begin);
    return result;
  }

  // Slices add up in c. The first brings the bias and the addend, and the last clamps and gates.
  Product slice(Range depth) const {
    Product result = *this;
    result.shape.k = depth.size();
    result.a += depth.begin * a_depth_stride();
    result.b += depth.begin * (shape.transpose_b ? 1 : shape.ldb);
    if (depth.begin > 0) result.epilogue.bias = nullptr, result.epilogue.addend = c;
    if (depth.end < shape.k) result.epilogue.clamp = {}, result.epilogue.gate = nullptr;
    return result;
  }

  // The parts of the epilogue that c = a b + c leaves undone.
  bool has_terms() const { return epilogue.bias || (epilogue.addend && epilogue.addend != c); }
  bool has_activation() const { return epilogue.clamp.active() || epilogue.gate; }

  // b must not be transposed, unless k is 0.
  Contraction in_place() const {
    return {.rows = single_axis({shape.m, a_row_stride(), shape.ldc}),
            .depth = single_axis({shape.k, a_depth_stride(), shape.ldb}),
            .columns = shape.n,
            .a = a,
            .b = b,
            .c = c,
            .epilogue = epilogue};
  }
};

// OpenBLAS takes every product on which the tiles do not measure faster. In percent of the FMA peak of a Zen 5 core,
// from kernel_bench with OpenBLAS 0.3.21:
//
//                                                         tiles    OpenBLAS
//   its kernels are narrower than the CPU's vectors       56-97    30-47
//   every side is 256 or more                             84-94    84-94
//   shallow, and within its AVX-512 path without packing  84-93    87-96
//   k is at most 4, so that writing c is the cost         12-45    14-66
//   the rest, where it packs both operands for few rows   55-98    40-93
//
// The tiles also apply an epilogue in registers, which would cost OpenBLAS's shallow products a second pass over c.
bool blas_is_faster(const Gemm& shape, bool has_epilogue) {
  const auto [m, n, k, transpose_a, transpose_b, lda, ldb, ldc] = shape;
  if (blas_lanes() < vector_lanes() || std::max({m, n, k, lda, ldb, ldc}) > INT_MAX) return false;
  if (std::min({m, n, k}) >= 256) return true;
  if (has_epilogue || transpose_b || std::min(m, n) < 32) return false;
  // The path without packing may call malloc if n is ragged and k is not tiny.
  const bool skips_packing = blas_lanes() == 16 && n % 16 == 0 && m * n <= 1'000'000 / k;
  return k <= 4 || (skips_packing && k <= 64);
}

// The epilogue takes passes of its own, as empty slices before and after the product.
void multiply_with_blas(const Product& product) {
  const Epilogue& epilogue = product.epilogue;
  if (product.has_terms()) contract(product.slice({0, 0}).in_place());
  blas_sgemm(product.shape, product.a, product.b, product.c, epilogue.bias || epilogue.addend);
  if (product.has_activation()) contract(product.slice({product.shape.k, product.shape.k}).in_place());
}

// The rows of a wide b crowd into a few cache sets or many pages. A copy pays once enough rows of a share it.
bool packs_b(const Gemm& shape) { return shape.transpose_b || (shape.n >= 256 && shape.m >= 48 && shape.k >= 48); }

void multiply_packed(const Product& product, float* scratch) {
  const Gemm& shape = product.shape;
  for (Index column = 0; column < shape.n; column += panel_columns) {
    Product panel = product.block({0, shape.m}, {column, std::min(shape.n, column + panel_columns)});
    (shape.transpose_b ? pack_transposed_panel : pack_panel)(panel.b, shape.ldb, shape.k, panel.shape.n, scratch);
    panel.b = scratch;
    panel.shape.ldb = panel.shape.n;
    contract(panel.in_place());
  }
}

void multiply_with_tiles(const Product& product, float* scratch) {
  const Gemm& shape = product.shape;
  const bool packs = packs_b(shape);
  const Index slices = (shape.k + depth_block - 1) / depth_block;
  for (Index row = 0; row < shape.m; row += row_block) {
    const Product rows = product.block({row, std::min(shape.m, row + row_block)}, {0, shape.n});
    for (int index = 0; index < slices; ++index) {
      const Product slice = rows.slice(Part{index, static_cast<int>(slices)}.of(shape.k, 16));
      if (packs) {
        multiply_packed(slice, scratch);
      } else {
        contract(slice.in_place());
      }
    }
  }
}

}  // namespace

Index gemm_scratch(const Gemm& shape) {
  return packs_b(shape) ? std::min(shape.k, depth_block) * std::min(shape.n, panel_columns) : 0;
}

void gemm(const Gemm& shape, const float* a, const float* b, float* c, const Epilogue& epilogue, float* scratch,
          Part part) {
  if (shape.k == 0) {
    contract({.rows = single_axis({shape.m, 0, shape.ldc}),
              .depth = single_axis({0}),
              .columns = shape.n,
              .c = c,
              .epilogue = epilogue},
             part);
    return;
  }
  const Block block = block_of(part, shape.m, shape.n);
  if (block.rows.size() == 0 || block.columns.size() == 0) return;
  const Product product = Product{shape, a, b, c, epilogue}.block(block.rows, block.columns);
  if (blas_is_faster(product.shape, product.has_terms() || product.has_activation())) {
    multiply_with_blas(product);
  } else {
    multiply_with_tiles(product, scratch);
  }
}

}  // namespace circlet::kernels
