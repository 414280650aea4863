#include "kernels/rounding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/rounding.cpp"
#include <hwy/foreach_target.h>

#include "simd/arrays-inl.h"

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
  const Vector whole = splat(float_rounder);
  const Extremes seen = watch(count, x, [&](Vector value, Index i, auto access) CIRCLET_INLINED {
    const Vector inside = clamped(hn::Mul(value, per_step), least, most);
    access.store(hn::Mul(hn::Sub(hn::Add(inside, whole), whole), step), y + i);
  });
  if (seen.empty()) return seen;
  return {std::clamp(seen.low, activation.low, activation.high),
          std::clamp(seen.high, activation.low, activation.high)};
}

Pressure gate_run(const Saturation& saturation, Range range, const float* y, const float* gradient, float* passed) {
  const Vector open_low = splat(saturation.open.low), open_high = splat(saturation.open.high);
  const Vector low = splat(saturation.ends.low), high = splat(saturation.ends.high);
  // Most vectors touch no end, or only one that the activation function holds anyway.
  const Vector pressed_low = saturation.ends.low > saturation.open.low ? low : splat(Extremes{}.high);
  const Vector pressed_high = saturation.ends.high < saturation.open.high ? high : splat(Extremes{}.low);
  const Vector most_inward = splat(saturation.passes_inward ? Extremes{}.low : 0), least_inward = hn::Neg(most_inward);
  Vector low_sum = zeros(), low_power = zeros(), high_sum = zeros(), high_power = zeros(), power = zeros();
  sweep(range, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector value = access.load(y + i), given = access.load(gradient + i);
    const Vector open = gated(given, value, open_low, open_high);
    power = hn::MulAdd(given, given, power);
    const auto is_at_end = hn::Or(hn::Le(value, pressed_low), hn::Ge(value, pressed_high));
    if (hn::AllFalse(floats, is_at_end)) return access.store(open, passed + i);
    const Vector at_low = hn::IfThenElseZero(hn::Le(value, low), open);
    const Vector at_high = hn::IfThenElseZero(hn::Ge(value, high), open);
    low_sum = hn::Add(low_sum, at_low);
    high_sum = hn::Add(high_sum, at_high);
    low_power = hn::MulAdd(at_low, at_low, low_power);
    high_power = hn::MulAdd(at_high, at_high, high_power);
    const Vector inward = hn::Add(clamped(at_low, least_inward, zeros()), clamped(at_high, zeros(), most_inward));
    access.store(hn::Add(gated(open, value, low, high), inward), passed + i);
  });
  return {{sum_of_lanes(low_sum), sum_of_lanes(low_power)},
          {-sum_of_lanes(high_sum), sum_of_lanes(high_power)},
          sum_of_lanes(power)};
}

Pressure run_gate_saturated(const Saturation& saturation, Index count, const float* y, const float* gradient,
                            float* passed) {
  constexpr Index run = 1024 * lanes;  // longer sums of floats would lose precision
  Pressure pressure;
  for (Index begin = 0; begin < count; begin += run) {
    pressure += gate_run(saturation, {begin, std::min(count, begin + run)}, y, gradient, passed);
  }
  return pressure;
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_extremes_of);
HWY_EXPORT(run_round_to_steps);
HWY_EXPORT(run_gate_saturated);

Extremes extremes_of(Index count, const float* x) { return HWY_DYNAMIC_DISPATCH(run_extremes_of)(count, x); }

Extremes round_to_steps(const Steps& steps, Clamp activation, Index count, const float* x, float* y) {
  return HWY_DYNAMIC_DISPATCH(run_round_to_steps)(steps, activation, count, x, y);
}

Pressure gate_saturated(const Saturation& saturation, Index count, const float* y, const float* gradient,
                        float* passed) {
  return HWY_DYNAMIC_DISPATCH(run_gate_saturated)(saturation, count, y, gradient, passed);
}

}  // namespace circlet::kernels
#endif
