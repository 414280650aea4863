#include "kernels/optimizer.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/optimizer.cpp"
#include <hwy/foreach_target.h>

#include "simd/arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

void run_update(const UpdateStep& given, const float* const* gradients, int workers, Index first, Index count,
                float* weights, float* first_moment, float* second_moment) {
  const UpdateStep step = given;  // a copy, which no store can alias, stays in registers
  // Moves each weight against direction(gradient, i, access).
  const auto descend = [&](auto direction) CIRCLET_INLINED {
    sweep(count, [&](Index i, auto access) CIRCLET_INLINED {
      const Vector weight = access.load(weights + i);
      const Vector scaled = hn::Mul(load_sum(access, gradients, workers, first + i), splat(step.gradient_scale));
      const Vector change = direction(hn::MulAdd(weight, splat(step.gradient_decay), scaled), i, access);
      access.store(hn::NegMulAdd(change, splat(step.step_size), hn::Mul(weight, splat(step.weight_factor))),
                   weights + i);
    });
  };
  // moment = decay * moment + news
  const auto advance = [](float* moment, float decay, Vector news, auto access) CIRCLET_INLINED {
    const Vector value = hn::MulAdd(access.load(moment), splat(decay), news);
    access.store(value, moment);
    return value;
  };

  if (step.optimizer != Optimizer::Sgd) {
    descend([&](Vector gradient, Index i, auto access) CIRCLET_INLINED {
      const Vector weighted_square = hn::Mul(hn::Mul(gradient, splat(step.one_minus_beta2)), gradient);
      const Vector mean = advance(first_moment + i, step.beta1, hn::Mul(gradient, splat(step.one_minus_beta1)), access);
      const Vector power = advance(second_moment + i, step.beta2, weighted_square, access);
      return hn::Div(mean, hn::MulAdd(hn::Sqrt(power), splat(step.root_correction), splat(step.epsilon)));
    });
  } else if (first_moment != nullptr) {
    descend([&](Vector gradient, Index i, auto access)
                CIRCLET_INLINED { return advance(first_moment + i, step.momentum, gradient, access); });
  } else {
    descend([](Vector gradient, Index /*i*/, auto /*access*/) CIRCLET_INLINED { return gradient; });
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_update);

UpdateStep at_step(const UpdateRule& rule, Index step) {
  UpdateStep result{.optimizer = rule.optimizer, .learning_rate = static_cast<float>(rule.learning_rate)};
  if (rule.optimizer == Optimizer::AdamW) {
    result.weight_factor = 1 - rule.learning_rate * rule.weight_decay;
  } else {
    result.gradient_decay = rule.weight_decay;
  }
  if (rule.optimizer == Optimizer::Sgd) {
    result.momentum = rule.momentum;
    result.step_size = rule.learning_rate;
    return result;
  }
  result.beta1 = rule.beta1;
  result.one_minus_beta1 = 1 - rule.beta1;
  result.beta2 = rule.beta2;
  result.one_minus_beta2 = 1 - rule.beta2;
  result.step_size = rule.learning_rate / (1 - std::pow(rule.beta1, step));
  result.root_correction = 1 / std::sqrt(1 - std::pow(rule.beta2, step));
  result.epsilon = rule.epsilon;
  return result;
}

void update(const UpdateStep& step, const float* const* gradients, int workers, Index first, Index count,
            float* weights, float* first_moment, float* second_moment) {
  HWY_DYNAMIC_DISPATCH(run_update)(step, gradients, workers, first, count, weights, first_moment, second_moment);
}

}  // namespace circlet::kernels
#endif
