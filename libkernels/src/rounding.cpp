#include "kernels/rounding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rounding.cpp"
#include <hwy/foreach_target.h>

#include "arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Calls each(values, i, access) for each vector of x.
template <class Each>
HWY_INLINE Extremes watch(Index count, const float* x, Each each) {
  Vector low = splat(Extremes{}.low), high = splat(Extremes{}.high);
  sweep(count, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector value = access.load(x + i);
    const Vector below = access.padded(value, low), above = access.padded(value, high);
    low = hn::IfThenElse(hn::Lt(below, low), below, low);
    high = hn::IfThenElse(hn::Gt(above, high), above, high);
    each(value, i, access);
  });
  return {hn::GetLane(hn::MinOfLanes(floats, low)), hn::GetLane(hn::MaxOfLanes(floats, high))};
}

Extremes run_extremes_of(Index count, const float* x) {
  return watch(count, x, [](Vector, Index, auto) CIRCLET_INLINED {});
}

Extremes run_round_to_steps(const Steps& steps, Clamp activation, Index count, const float* x, float* y) {
  const float inverse = 1 / steps.step;
  const auto in_steps = [&](float bound) { return std::clamp(bound * inverse, steps.least, steps.most); };
  const Vector least = splat(in_steps(activation.low)), most = splat(in_steps(activation.high));
  const Vector per_step = splat(inverse), step = splat(steps.step);
  const Vector whole = splat(3 << 22);  // floats this large have no fraction
  const Extremes seen = watch(count, x, [&](Vector value, Index i, auto access) CIRCLET_INLINED {
    const Vector inside = clamped(hn::Mul(value, per_step), least, most);
    access.store(hn::Mul(hn::Sub(hn::Add(inside, whole), whole), step), y + i);
  });
  if (seen.empty()) return seen;
  return {std::clamp(seen.low, activation.low, activation.high),
          std::clamp(seen.high, activation.low, activation.high)};
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_extremes_of);
HWY_EXPORT(run_round_to_steps);

Extremes extremes_of(Index count, const float* x) { return HWY_DYNAMIC_DISPATCH(run_extremes_of)(count, x); }

Extremes round_to_steps(const Steps& steps, Clamp activation, Index count, const float* x, float* y) {
  return HWY_DYNAMIC_DISPATCH(run_round_to_steps)(steps, activation, count, x, y);
}

}  // namespace circlet::kernels
#endif
