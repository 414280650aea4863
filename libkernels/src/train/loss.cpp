#include "kernels/loss.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/loss.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// One element's loss, and its derivative by the prediction.
struct Penalty {
  Vector value;
  Vector slope;
};

HWY_INLINE Penalty squared_error(Vector prediction, Vector target) {
  const Vector error = hn::Sub(prediction, target);
  return {hn::Mul(error, error), hn::Add(error, error)};
}

HWY_INLINE Penalty absolute_error(Vector prediction, Vector target) {
  const Vector error = hn::Sub(prediction, target);
  return {hn::Abs(error), sign(error)};
}

HWY_INLINE Penalty huber(Vector prediction, Vector target) {
  const Vector error = hn::Sub(prediction, target);
  const Vector slope = clamped(error, splat(-1), splat(1));
  return {hn::Mul(slope, hn::NegMulAdd(splat(0.5F), slope, error)), slope};
}

// max(x, 0) - x t + log(1 + e^-|x|), in which nothing overflows.
HWY_INLINE Penalty binary_cross_entropy(Vector logit, Vector target) {
  const auto negative = hn::Lt(logit, zeros());
  const Vector odds = exp(hn::Neg(hn::Abs(logit)));
  const Vector miss = hn::Sub(hn::IfThenZeroElse(negative, splat(1)), target);
  const Vector doubt = hn::Div(odds, hn::Add(odds, splat(1)));
  return {hn::MulAdd(logit, miss, log1p_of_small(odds)),
          hn::Sub(miss, hn::IfThenElse(negative, hn::Neg(doubt), doubt))};
}

template <auto Function>
double mean_penalty(Index count, const float* prediction, const float* target, float weight, float* gradient) {
  const Vector scale = splat(weight / static_cast<double>(count));
  const double total = sum_over(count, [&](Index i, auto access) CIRCLET_INLINED {
    const Penalty penalty = Function(access.load(prediction + i), access.load(target + i));
    if (gradient != nullptr) access.store(hn::Mul(penalty.slope, scale), gradient + i);
    return penalty.value;
  });
  return total / count;
}

HWY_INLINE double row_cross_entropy(Index width, const float* logits, const float* target, float scale,
                                    float* gradient) {
  const Vector peak = peak_over(width, [&](Index i, auto access) CIRCLET_INLINED { return access.load(logits + i); });
  const auto shifted = [&](Index i, auto access) CIRCLET_INLINED { return hn::Sub(access.load(logits + i), peak); };
  const double partition =
      sum_over(width, [&](Index i, auto access) CIRCLET_INLINED { return exp(shifted(i, access)); });
  const double mass = sum_over(width, [&](Index i, auto access) CIRCLET_INLINED { return access.load(target + i); });
  const double agreement = sum_over(width, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector share = access.load(target + i);
    return hn::IfThenZeroElse(hn::Eq(share, zeros()), hn::Mul(share, shifted(i, access)));  // a masked class is free
  });
  if (gradient != nullptr) {
    const Vector normalizer = splat(mass / partition);
    sweep(width, [&](Index i, auto access) CIRCLET_INLINED {
      const Vector slope = hn::MulSub(exp(shifted(i, access)), normalizer, access.load(target + i));
      access.store(hn::Mul(slope, splat(scale)), gradient + i);
    });
  }
  return mass * std::log(partition) - agreement;
}

double cross_entropy(Index rows, Index width, const float* logits, const float* target, float weight, float* gradient) {
  double total = 0;
  for (Index at = 0; at < rows * width; at += width) {
    total += row_cross_entropy(width, logits + at, target + at, weight / rows, gradient ? gradient + at : nullptr);
  }
  return total / rows;
}

double run_loss(Loss kind, Index rows, Index width, const float* prediction, const float* target, float weight,
                float* gradient) {
  const Index count = rows * width;
  if (count == 0) return 0;
  switch (kind) {
    case Loss::MeanSquaredError: return mean_penalty<squared_error>(count, prediction, target, weight, gradient);
    case Loss::MeanAbsoluteError: return mean_penalty<absolute_error>(count, prediction, target, weight, gradient);
    case Loss::Huber: return mean_penalty<huber>(count, prediction, target, weight, gradient);
    case Loss::BinaryCrossEntropy:
      return mean_penalty<binary_cross_entropy>(count, prediction, target, weight, gradient);
    case Loss::CrossEntropy: break;
  }
  return cross_entropy(rows, width, prediction, target, weight, gradient);
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_loss);

double loss(Loss kind, Index rows, Index width, const float* prediction, const float* target, float weight,
            float* gradient) {
  return HWY_DYNAMIC_DISPATCH(run_loss)(kind, rows, width, prediction, target, weight, gradient);
}

double categorical_accuracy(Index rows, Index width, const float* prediction, const float* target) {
  const auto best_of = [width](const float* row) { return std::max_element(row, row + width) - row; };
  Index hits = 0;
  for (Index at = 0; at < rows * width; at += width) hits += best_of(prediction + at) == best_of(target + at);
  return static_cast<double>(hits) / std::max<Index>(rows, 1);
}

double binary_accuracy(Index count, float threshold, const float* prediction, const float* target) {
  Index hits = 0;
  for (Index i = 0; i < count; ++i) hits += (prediction[i] > threshold) == (target[i] > 0.5F);
  return static_cast<double>(hits) / std::max<Index>(count, 1);
}

}  // namespace circlet::kernels
#endif
