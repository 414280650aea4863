// Transposes squares of 32-bit elements in registers.
#if defined(CIRCLET_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_TRANSPOSE_INL_H
#undef CIRCLET_TRANSPOSE_INL_H
#else
#define CIRCLET_TRANSPOSE_INL_H
#endif

#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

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

inline void transpose_edge(const float* from, Index from_stride, Index rows, Index columns, float* to,
                           Index to_stride) {
  Vector square[lanes];
  for (Index i = 0; i < lanes; ++i) square[i] = i < rows ? load_first(from + i * from_stride, columns) : splat(0);
  transpose(square);
  for (Index i = 0; i < columns; ++i) store_first(square[i], to + i * to_stride, rows);
}

// From [rows, columns] to [columns, rows].
HWY_INLINE void transpose_matrix(const float* from, Index from_stride, Index rows, Index columns, float* to,
                                 Index to_stride) {
  for (Index i = 0; i < rows; i += lanes) {
    for (Index j = 0; j < columns; j += lanes) {
      const float* const source = from + i * from_stride + j;
      float* const target = to + j * to_stride + i;
      if (i + lanes <= rows && j + lanes <= columns) {
        transpose_square(source, from_stride, target, to_stride);
      } else {
        transpose_edge(source, from_stride, std::min(lanes, rows - i), std::min(lanes, columns - j), target, to_stride);
      }
    }
  }
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
