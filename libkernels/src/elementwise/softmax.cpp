#include "kernels/softmax.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/softmax.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Each pass over a row waits for the one before it. Taking a pass over several rows in turn hides that wait.
constexpr Index rows_together = 8;

HWY_INLINE void softmax_rows(Index rows, Index width, float beta, const float* x, float* y) {
  const auto logits_of = [=](Index row) CIRCLET_INLINED {
    return [=](Index i, auto access) CIRCLET_INLINED {
      const Vector value = access.load(x + row * width + i);
      return hn::IfThenElse(hn::Eq(value, splat(-infinity)), value, hn::Mul(value, splat(beta)));
    };
  };
  Vector peaks[rows_together];
  float sums[rows_together];
  for (Index row = 0; row < rows; ++row) peaks[row] = peak_over(width, logits_of(row));
  for (Index row = 0; row < rows; ++row) {
    sums[row] = sum_over(width, [&](Index i, auto access) CIRCLET_INLINED {
      const Vector weight = exp(hn::Sub(logits_of(row)(i, access), peaks[row]));
      access.store(weight, y + row * width + i);
      return weight;
    });
  }
  for (Index row = 0; row < rows; ++row) {
    const Vector scale = splat(sums[row] == 0 ? 0 : 1 / sums[row]);  // 0 if the whole row is masked
    float* out = y + row * width;
    sweep(width,
          [&](Index i, auto access) CIRCLET_INLINED { access.store(hn::Mul(access.load(out + i), scale), out + i); });
  }
}

void run_softmax(Index rows, Index width, float beta, const float* x, float* y) {
  for (Index row = 0; row < rows; row += rows_together) {
    softmax_rows(std::min(rows_together, rows - row), width, beta, x + row * width, y + row * width);
  }
}

void run_softmax_gradient(Index rows, Index width, float beta, const float* y, const float* dy, float* dx) {
  for (Index row = 0; row < rows; ++row, y += width, dy += width, dx += width) {
    const Vector mean = splat(sum_over(
        width, [&](Index i, auto access) CIRCLET_INLINED { return hn::Mul(access.load(y + i), access.load(dy + i)); }));
    sweep(width, [&](Index i, auto access) CIRCLET_INLINED {
      access.store(hn::Mul(hn::Mul(access.load(y + i), splat(beta)), hn::Sub(access.load(dy + i), mean)), dx + i);
    });
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_softmax);
HWY_EXPORT(run_softmax_gradient);

void softmax(Index rows, Index width, float beta, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(run_softmax)(rows, width, beta, x, y);
}

void softmax_gradient(Index rows, Index width, float beta, const float* y, const float* dy, float* dx) {
  HWY_DYNAMIC_DISPATCH(run_softmax_gradient)(rows, width, beta, y, dy, dx);
}

}  // namespace circlet::kernels
#endif
