#include "peak.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

double multiply_add() {
  constexpr int chains = 12, rounds = 10000;
  volatile float opaque = 0.5;  // keeps the compiler from folding or dropping the loop
  const Vector factor = splat(opaque);
  Vector sums[chains];
  CIRCLET_UNROLLED for (Vector& sum : sums) sum = splat(opaque);
  for (int round = 0; round < rounds; ++round) {
    CIRCLET_UNROLLED for (Vector& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  CIRCLET_UNROLLED for (const Vector& sum : sums) opaque = hn::GetLane(sum);
  return 2.0 * chains * rounds * lanes;
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(multiply_add);

double saturate_fma_units() { return HWY_DYNAMIC_DISPATCH(multiply_add)(); }

}  // namespace circlet::kernels
#endif
