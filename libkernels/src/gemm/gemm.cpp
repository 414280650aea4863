// Matrix products: the choice between OpenBLAS and our tiles, and the cache blocking around the tiles.
#include "kernels/gemm.h"

#include <bit>
#include <climits>
#include <utility>

#include "gemm/blas.h"
#include "gemm/blocking.h"
#include "gemm/pack.h"
#include "gemm/packed_dots.h"

namespace circlet::kernels {
namespace {

constexpr Index most_block_floats = Index{1} << 16;  // of a copy of a
constexpr Index cached_a_floats = 768 * panel_depth;
constexpr Index streamed_floats = Index{1} << 18;  // a b this large comes from beyond the core's caches

struct Product {
  Gemm shape;
  const float* a;
  const float* whole_b;  // or null, with `packed` in its place
  float* c;
  Epilogue epilogue;
  const PackedMatrix* packed = nullptr;
  Index first_depth = 0, first_column = 0;  // where in b this product starts
  Index next_column = 0;                    // how much further the caller's next one does

  const float* b() const {
    return whole_b +
           (shape.transpose_b ? first_column * shape.ldb + first_depth : first_depth * shape.ldb + first_column);
  }

  // Copies b to [k, n], dense.
  void pack_b(float* to) const {
    const Range depth{first_depth, first_depth + shape.k}, columns{first_column, first_column + shape.n};
    if (packed == nullptr) {
      (shape.transpose_b ? pack_transposed_panel : pack_panel)(b(), shape.ldb, shape.k, shape.n, to);
    } else if (shape.transpose_b) {
      unpack_transposed_panel(*packed, columns, depth, to);
    } else {
      unpack(*packed, depth, columns, to, shape.n);
    }
  }

  // In words of a float's size. A row seldom starts with a cache line, so it may reach into one more.
  Upcoming packed_rows() const {
    const auto [row, column] =
        shape.transpose_b ? std::pair{first_column, first_depth} : std::pair{first_depth, first_column};
    const auto [rows, columns] = shape.transpose_b ? std::pair{shape.n, shape.k} : std::pair{shape.k, shape.n};
    const auto words = [&](Index codes) { return codes * bits_of(packed->type) / 32; };
    return {reinterpret_cast<const float*>(packed->data) + words(row * packed->columns + column), rows,
            words(packed->columns), words(columns) + cache_line_floats - 1};
  }

  Upcoming b_rows() const {
    if (packed != nullptr) return packed_rows();
    return shape.transpose_b ? Upcoming{b(), shape.n, shape.ldb, shape.k} : Upcoming{b(), shape.k, shape.ldb, shape.n};
  }

  // Copies a transposed a to [m, k], dense, and reads it there from now on.
  void pack_a(float* to) {
    pack_transposed_panel(a, shape.lda, shape.m, shape.k, to);
    a = to;
    shape.transpose_a = false;
    shape.lda = shape.k;
  }

  Index a_row_stride() const { return shape.transpose_a ? 1 : shape.lda; }
  Index a_depth_stride() const { return shape.transpose_a ? shape.lda : 1; }

  Product block(Range rows, Range columns) const {
    Product result = *this;
    result.shape.m = rows.size();
    result.shape.n = columns.size();
    const Index offset = rows.begin * shape.ldc + columns.begin;
    result.a += rows.begin * a_row_stride();
    result.first_column += columns.begin;
    result.c += offset;
    result.epilogue = shifted(epilogue, offset, columns.begin);
    return result;
  }

  Product slice(Range depth) const {
    Product result = *this;
    result.shape.k = depth.size();
    result.a += depth.begin * a_depth_stride();
    result.first_depth += depth.begin;
    result.epilogue = of_slice(epilogue, c, depth.begin == 0, depth.end == shape.k);
    return result;
  }

  // The parts of the epilogue that c = a b + c leaves undone.
  bool has_terms() const { return epilogue.bias || (epilogue.addend && epilogue.addend != c); }
  bool has_activation() const { return epilogue.clamp.active() || epilogue.gate; }

  // With b as [k, n] at this address.
  Contraction reading(const float* right, Index stride, const Upcoming& upcoming = {}) const {
    return {.rows = single_axis({shape.m, a_row_stride(), shape.ldc}),
            .depth = single_axis({shape.k, a_depth_stride(), stride}),
            .columns = shape.n,
            .a = a,
            .b = right,
            .c = c,
            .epilogue = epilogue,
            .upcoming = {upcoming}};
  }
};

// OpenBLAS takes every product on which the tiles do not measure faster. In percent of the FMA peak of a Zen 5 core,
// from kernel_bench with OpenBLAS 0.3.21:
//
//                                                         tiles    OpenBLAS
//   its kernels are narrower than the CPU's vectors       56-97    30-47
//   every side is 256 or more, with AVX-512               82-90    76-88
//   the same with AVX2                                    82-92    82-93
//   shallow, and within its AVX-512 path without packing  84-93    87-96
//   k is at most 4, so that writing c is the cost         12-45    14-66
//   the rest, where it packs both operands for few rows   55-98    40-93
//
// The tiles also apply an epilogue in registers, which would cost OpenBLAS a second pass over c.
// Narrower vectors are not measured.
bool blas_is_faster(const Gemm& shape, bool has_epilogue) {
  const auto [m, n, k, transpose_a, transpose_b, lda, ldb, ldc, scratch_goal] = shape;
  if (blas_lanes() < vector_lanes() || std::max({m, n, k, lda, ldb, ldc}) > INT_MAX) return false;
  if (std::min({m, n, k}) >= 256) return vector_lanes() < 8 || (vector_lanes() == 8 && !has_epilogue);
  if (has_epilogue || transpose_b || std::min(m, n) < 32) return false;
  // The path without packing may call malloc if n is ragged and k is not tiny.
  const bool skips_packing = blas_lanes() == 16 && n % 16 == 0 && m * n <= 1'000'000 / k;
  return k <= 4 || (skips_packing && k <= 64);
}

// The epilogue takes passes of its own, as empty slices before and after the product.
void multiply_with_blas(const Product& product) {
  const Epilogue& epilogue = product.epilogue;
  if (product.has_terms()) contract(product.slice({0, 0}).reading(nullptr, 0));
  blas_sgemm(product.shape, product.a, product.b(), product.c, epilogue.bias || epilogue.addend);
  if (product.has_activation()) contract(product.slice({product.shape.k, product.shape.k}).reading(nullptr, 0));
}

bool streams_b(const Gemm& shape) { return shape.n >= 256 && shape.k >= streamed_floats / shape.n; }

// The rows of a wide b crowd into a few cache sets or many pages. A copy pays once enough rows of a share it, and
// sooner if it lets b be fetched ahead.
bool packs_b(const Gemm& shape) {
  return shape.transpose_b ||
         (shape.n >= 256 && shape.k >= 48 && shape.m >= (streams_b(shape) ? least_panel_rows : 48));
}

// Floats for a copy of a block of a, or 0. Each step of a tile reads another row of a transposed a, and those crowd
// too.
Index a_block_floats(const Gemm& shape) {
  if (!shape.transpose_a || shape.n < 256 || shape.m < 128 || shape.k < 64) return 0;
  if (shape.scratch_goal < panel_floats + most_block_floats) return 0;
  return std::min(most_block_floats, std::min(shape.m, most_block_floats) * std::min(shape.k, most_panel_depth));
}

PanelShape panel_for(const Product& product) {
  const Gemm& shape = product.shape;
  if (product.packed != nullptr || shape.k < 64 || shape.n < panel_columns) return {};
  return tile_panel();
}

// `next` is the slice after this one.
void multiply_by_panels(const Product& slice, const Product& next, Index width, float* scratch) {
  const auto panel_of = [width](const Product& product, Index column) {
    return product.block({0, product.shape.m}, {column, std::min(product.shape.n, column + width)});
  };
  for (Index column = 0; column < slice.shape.n; column += width) {
    const Product panel = panel_of(slice, column);
    const Product following = column + width < slice.shape.n ? panel_of(slice, column + width) : panel_of(next, 0);
    panel.pack_b(scratch);
    contract(panel.reading(scratch, panel.shape.n, following.b_rows()));
  }
}

void multiply_with_tiles(const Product& product, float* scratch) {
  const Gemm& shape = product.shape;
  const bool packs = product.packed != nullptr || packs_b(shape);
  PanelShape panel = packs ? panel_for(product) : PanelShape{};
  // A few rows of b at a time, each from end to end, are streams that the hardware fetches ahead.
  if (!packs && streams_b(shape)) panel.depth = cache_line_floats;
  const int slices = static_cast<int>((shape.k + panel.depth - 1) / panel.depth);
  const auto depth_of = [&](int index) { return Part{index % slices, slices}.of(shape.k, cache_line_floats); };
  const Index deepest = ((shape.k - 1) / cache_line_floats / slices + 1) * cache_line_floats;

  const bool packs_a = product.packed == nullptr && a_block_floats(shape) > 0;
  Index height = block_rows(deepest);
  if (packs_a) height = std::min(height, most_block_floats / deepest / cache_line_floats * cache_line_floats);
  const int blocks = static_cast<int>((shape.m + height - 1) / height);
  for (int block = 0; block < blocks; ++block) {
    const Product rows = product.block(Part{block, blocks}.of(shape.m, cache_line_floats), {0, shape.n});
    for (int index = 0; index < slices; ++index) {
      Product slice = rows.slice(depth_of(index));
      if (packs_a) slice.pack_a(scratch + packed_gemm_scratch(shape));
      if (packs) {
        Product next = rows.slice(depth_of(index + 1));
        if (index + 1 == slices && block + 1 == blocks) next.first_column += product.next_column;
        multiply_by_panels(slice, next, panel.columns, scratch);
      } else {
        contract(slice.reading(slice.b(), shape.ldb));
      }
    }
  }
}

// For at most a panel's columns. Each row of sums then goes through a tile, times 1, for the epilogue.
void multiply_with_dots(const Product& product, float* scratch) {
  static constexpr float one = 1;
  const Gemm& shape = product.shape;
  packed_dots(product.a, shape.m, shape.lda, *product.packed, {product.first_column, product.first_column + shape.n},
              scratch);
  for (Index row = 0; row < shape.m; ++row) {
    Product finish = product.block({row, row + 1}, {0, shape.n});
    finish.shape.k = 1;
    finish.a = &one;
    contract(finish.reading(scratch + row * shape.n, shape.n));
  }
}

// Each dot product ends in a sum over lanes, which costs more than a panel unless there is this much depth a row.
bool takes_dots(const Gemm& shape, const PackedMatrix& b) {
  return shape.m <= std::min(most_dot_rows, shape.k / 64) && shape.transpose_b && !shape.transpose_a && suits_dots(b);
}

void multiply_packed(const Product& product, float* scratch) {
  const Gemm& shape = product.shape;
  // While a stays in the cache anyway, finishing one panel's columns first reads each row of b from end to end.
  const bool follows_rows = shape.transpose_b && shape.m * shape.k <= cached_a_floats;
  const auto multiply = follows_rows && takes_dots(shape, *product.packed) ? multiply_with_dots : multiply_with_tiles;
  const Index width = follows_rows ? panel_columns : shape.n;
  for (Index column = 0; column < shape.n; column += width) {
    Product some = product.block({0, shape.m}, {column, std::min(shape.n, column + width)});
    if (column + width < shape.n) some.next_column = width;
    multiply(some, scratch);
  }
}

bool are_zeros(const float* x, Index count) {
  for (; count >= cache_line_floats; count -= cache_line_floats, x += cache_line_floats) {
    std::uint32_t bits = 0;
    for (Index i = 0; i < cache_line_floats; ++i) bits |= std::bit_cast<std::uint32_t>(x[i]);
    if (bits << 1 != 0) return false;
  }
  return std::all_of(x, x + count, [](float value) { return value == 0; });
}

// Codes are finite, so rows of zeros in a need only the epilogue. A sequence has such rows where its tokens do not
// count. A short run of them is not worth decoding b once more.
void multiply_past_zeros(const Product& product, float* scratch) {
  const Gemm& shape = product.shape;
  Index done = 0;
  const auto multiply_until = [&](Index end) {
    if (end > done) multiply_packed(product.block({done, end}, {0, shape.n}), scratch);
  };
  for (Index row = 0; row + least_panel_rows <= shape.m; ++row) {
    const Index first = row;
    while (row < shape.m && are_zeros(product.a + row * shape.lda, shape.k)) ++row;
    if (row - first < least_panel_rows) continue;
    multiply_until(first);
    Contraction empty = product.block({first, row}, {0, shape.n}).reading(nullptr, 0);
    empty.depth = single_axis({0});
    contract(empty);
    done = row;
  }
  multiply_until(shape.m);
}

}  // namespace

Index packed_gemm_scratch(const Gemm& shape) {
  return std::min(shape.k, panel_depth) * std::min(shape.n, panel_columns);
}

Index gemm_scratch(const Gemm& shape) {
  return packs_b(shape) ? packed_gemm_scratch(shape) + a_block_floats(shape) : 0;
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

void packed_gemm(const Gemm& shape, const float* a, const PackedMatrix& b, float* c, const Epilogue& epilogue,
                 float* scratch, Part part) {
  if ((b.type == Packing::Float32 && !takes_dots(shape, b)) || shape.k == 0) {
    return gemm(shape, a, reinterpret_cast<const float*>(b.data), c, epilogue, scratch, part);
  }
  // Parts that split the rows would each decode all of b, so they split the columns if there are enough.
  const Block block = shape.n >= panel_columns * part.count ? Block{{0, shape.m}, part.of(shape.n, cache_line_floats)}
                                                            : block_of(part, shape.m, shape.n);
  if (block.rows.size() == 0 || block.columns.size() == 0) return;
  const Product product = Product{shape, a, nullptr, c, epilogue, &b}.block(block.rows, block.columns);
  bits_of(b.type) > 8 || shape.transpose_a ? multiply_packed(product, scratch) : multiply_past_zeros(product, scratch);
}

}  // namespace circlet::kernels
