#include "gemm/pack.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/pack.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

void copy_panel(const float* from, Index stride, Index depth, Index columns, float* to) {
  for (Index k = 0; k < depth; ++k) {
    const float* const row = from + k * stride;
    Index j = 0;
    for (; j + lanes <= columns; j += lanes) store(load(row + j), to + k * columns + j);
    if (j < columns) store_first(load_first(row + j, columns - j), to + k * columns + j, columns - j);
  }
}

void transpose_panel(const float* from, Index stride, Index depth, Index columns, float* to) {
  transpose_matrix(from, stride, columns, depth, to, columns);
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
