#include "kernels/label_loss.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/label_loss.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

LabelScore run_label_loss(Index classes, const float* logits, Index label, float smoothing, float weight,
                          float* gradient) {
  const Vector peak = peak_over(classes, [&](Index i, auto access) CIRCLET_INLINED { return access.load(logits + i); });
  const auto shifted = [&](Index i, auto access) CIRCLET_INLINED { return hn::Sub(access.load(logits + i), peak); };
  const float largest = hn::GetLane(peak), spread = smoothing / static_cast<float>(classes);
  const bool is_hit = logits[label] == largest && std::find(logits, logits + label, largest) == logits + label;
  double agreement = (1.0 - smoothing) * (logits[label] - largest);
  if (smoothing > 0) agreement += spread * sum_over(classes, shifted);

  const double partition = sum_over(classes, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector power = exp(shifted(i, access));
    access.store(power, gradient + i);
    return power;
  });
  const Vector scale = splat(weight / partition), offset = splat(weight * spread);
  sweep(classes, [&](Index i, auto access) CIRCLET_INLINED {
    access.store(hn::MulSub(access.load(gradient + i), scale, offset), gradient + i);
  });
  gradient[label] -= weight * (1 - smoothing);
  return {std::log(partition) - agreement, is_hit};
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_label_loss);

LabelScore label_loss(Index classes, const float* logits, Index label, float smoothing, float weight, float* gradient) {
  return HWY_DYNAMIC_DISPATCH(run_label_loss)(classes, logits, label, smoothing, weight, gradient);
}

}  // namespace circlet::kernels
#endif
