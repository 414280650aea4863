// Optimizers' updates.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// PyTorch's definitions: Sgd and Adam add decay to the gradient, and AdamW applies it to the weight.
enum class Optimizer { Sgd, Adam, AdamW };

struct UpdateRule {
  Optimizer optimizer = Optimizer::Adam;
  double learning_rate = 1e-3;
  double momentum = 0;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
};

// A rule at one step, with the powers and corrections worked out once for all parameters.
struct UpdateStep {
  Optimizer optimizer = Optimizer::Adam;
  float gradient_scale = 1;  // from clipping; applied before decay
  float gradient_decay = 0;
  float weight_factor = 1;
  float momentum = 0;
  float beta1 = 0, one_minus_beta1 = 0;
  float beta2 = 0, one_minus_beta2 = 0;
  float learning_rate = 0;
  float step_size = 0;        // the rate, with Adam's correction
  float root_correction = 1;  // 1 / sqrt(1 - beta2^t)
  float epsilon = 0;
};

// Steps count from 1.
UpdateStep at_step(const UpdateRule& rule, Index step);

// Sums the workers' gradients in order and updates `count` weights, in one pass. Each gradient is read from element
// `first` on. first_moment is null for SGD without momentum, and second_moment for any SGD; both start at zero.
void update(const UpdateStep& step, const float* const* gradients, int workers, Index first, Index count,
            float* weights, float* first_moment, float* second_moment);

}  // namespace circlet::kernels
