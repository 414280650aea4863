#include "gemm/pack.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/pack.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Dealing a square into its even and its odd elements rotates their indexes by a bit; log2(lanes) deals transpose it.
HWY_INLINE void transpose([[maybe_unused]] Vector (&square)[lanes]) {
#if HWY_TARGET != HWY_SCALAR
  CIRCLET_UNROLLED for (size_t deal = 0; deal < hwy::CeilLog2(lanes); ++deal) {
    Vector dealt[lanes];
    CIRCLET_UNROLLED for (Index i = 0; i < lanes / 2; ++i) {
      dealt[i] = hn::ConcatEven(floats, square[2 * i + 1], square[2 * i]);
      dealt[lanes / 2 + i] = hn::ConcatOdd(floats, square[2 * i + 1], square[2 * i]);
    }
    CIRCLET_UNROLLED for (Index i = 0; i < lanes; ++i) square[i] = dealt[i];
  }
#endif
}

HWY_INLINE void transpose_square(const float* from, Index from_stride, float* to, Index to_stride) {
  Vector square[lanes];
  CIRCLET_UNROLLED for (Index i = 0; i < lanes; ++i) square[i] = load(from + i * from_stride);
  transpose(square);
  CIRCLET_UNROLLED for (Index i = 0; i < lanes; ++i) store(square[i], to + i * to_stride);
}

void transpose_edge(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride) {
  Vector square[lanes];
  for (Index i = 0; i < lanes; ++i) square[i] = i < rows ? load_first(from + i * from_stride, columns) : splat(0);
  transpose(square);
  for (Index i = 0; i < columns; ++i) store_first(square[i], to + i * to_stride, rows);
}

}  // namespace

void copy_panel(const float* from, Index stride, Index depth, Index columns, float* to) {
  for (Index k = 0; k < depth; ++k) {
    const float* const row = from + k * stride;
    Index j = 0;
    for (; j + lanes <= columns; j += lanes) store(load(row + j), to + k * columns + j);
    if (j < columns) store_first(load_first(row + j, columns - j), to + k * columns + j, columns - j);
  }
}

void transpose_panel(const float* from, Index stride, Index depth, Index columns, float* to) {
  for (Index j = 0; j < columns; j += lanes) {
    for (Index k = 0; k < depth; k += lanes) {
      const float* const source = from + j * stride + k;
      float* const target = to + k * columns + j;
      if (j + lanes <= columns && k + lanes <= depth) {
        transpose_square(source, stride, target, columns);
      } else {
        transpose_edge(source, stride, std::min(lanes, columns - j), std::min(lanes, depth - k), target, columns);
      }
    }
  }
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(copy_panel);
HWY_EXPORT(transpose_panel);

void pack_panel(const float* from, Index stride, Index depth, Index columns, float* to) {
  HWY_DYNAMIC_DISPATCH(copy_panel)(from, stride, depth, columns, to);
}

void pack_transposed_panel(const float* from, Index stride, Index depth, Index columns, float* to) {
  HWY_DYNAMIC_DISPATCH(transpose_panel)(from, stride, depth, columns, to);
}

}  // namespace circlet::kernels
#endif
