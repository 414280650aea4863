/* The end of a step: clipping, and the optimizers, by PyTorch's definitions. */

/* squared_sum: in blocks, so that a long sum of floats loses little. */
static float squared_sum(const float* x, size_t count) {
  float total = 0;
  while (count > 0) {
    const size_t block = count < 256 ? count : 256;
    float sum = 0;
    for (size_t i = 0; i < block; ++i) sum += x[i] * x[i];
    total += sum;
    x += block;
    count -= block;
  }
  return total;
}

/* add_squared_norm: of one gradient. */
static void add_squared_norm(TrainCall* call, const float* gradient, size_t count) {
  call->squared_norm += squared_sum(gradient, count);
}

/* clip_gradients: has later updates scale them down to a global norm of `limit`. */
static void clip_gradients(TrainCall* call, float limit) {
  const float scale = limit / (call->gradient_scale * sqrtf(call->squared_norm) + 1e-6f);
  if (scale < 1) call->gradient_scale *= scale;
}

/* update_sgd: without momentum. */
static void update_sgd(const TrainCall* call, const float* gradient, float* weights, size_t count) {
  const float size = call->step_size * call->gradient_scale, decay = call->step_size * call->rule->gradient_decay;
  size_t i = 0;
  for (; decay == 0 && i < count - count % 4; i += 4) {
    weights[i] -= size * gradient[i];
    weights[i + 1] -= size * gradient[i + 1];
    weights[i + 2] -= size * gradient[i + 2];
    weights[i + 3] -= size * gradient[i + 3];
  }
  for (; i < count; ++i) weights[i] -= size * gradient[i] + decay * weights[i];
}

/* update_momentum: SGD along a velocity. */
static void update_momentum(const TrainCall* call, const float* gradient, float* weights, float* velocity,
                            size_t count) {
  const float scale = call->gradient_scale, decay = call->rule->gradient_decay;
  const float momentum = call->rule->momentum, size = call->step_size;
  for (size_t i = 0; i < count; ++i) {
    const float change = momentum * velocity[i] + (decay * weights[i] + scale * gradient[i]);
    velocity[i] = change;
    weights[i] -= size * change;
  }
}

/* update_adam: and AdamW. */
static void update_adam(const TrainCall* call, const float* gradient, float* weights, float* means, float* powers,
                        size_t count) {
  const TrainCall step = *call; /* copies, which no store can alias, stay in registers */
  const TrainRule rule = *call->rule;
  for (size_t i = 0; i < count; ++i) {
    const float weight = weights[i], slope = rule.gradient_decay * weight + step.gradient_scale * gradient[i];
    const float mean = rule.mean.beta * means[i] + rule.mean.one_minus_beta * slope;
    const float power = rule.power.beta * powers[i] + rule.power.one_minus_beta * slope * slope;
    const float change = mean / (sqrtf(power) * step.root_correction + rule.epsilon);
    means[i] = mean;
    powers[i] = power;
    weights[i] = step.weight_factor * weight - step.step_size * change;
  }
}

/* accumulate_steps: adds each element, or its square, to a sum over the steps. */
static void accumulate_steps(const float* x, float* sum, size_t count, int squares) {
  for (size_t i = 0; i < count; ++i) sum[i] += squares ? x[i] * x[i] : x[i];
}
