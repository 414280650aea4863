/* Targets, and the losses with their gradients. backends/cpu/loss.cpp and kernels/loss.h define them. */

/* check_labels: 0, or a failure. A negative label is ignored, and so is no error. */
static int check_labels(const void* labels, size_t count, int32_t classes) {
  for (size_t i = 0; i < count; ++i) {
    if (((const int32_t*)labels)[i] >= classes) return TARGET_FAILURE;
  }
  return 0;
}

/* check_probabilities: 0, or a failure. They may be off by a rounding error. */
static int check_probabilities(const void* targets, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const float target = ((const float*)targets)[i];
    if (!(target >= -1e-3f && target <= 1.001f)) return TARGET_FAILURE;
  }
  return 0;
}

/* labels_to_rows: a row of probabilities for each label, or of -1 for one that is ignored. */
static void labels_to_rows(const void* labels, float* rows, size_t count, size_t classes) {
  for (size_t row = 0; row < count; ++row, rows += classes) {
    const int32_t label = ((const int32_t*)labels)[row];
    for (size_t i = 0; i < classes; ++i) rows[i] = label < 0 ? -1.0f : i == (size_t)label ? 1.0f : 0.0f;
  }
}

/* LossTerm: the loss on one output, which is [samples, rows, width]. */
typedef struct {
  size_t samples, rows, width;
  float weight;               /* among the outputs */
  float kept, spread;         /* smoothing makes a target t into kept * t + spread */
  const float* class_weights; /* or null */
} LossTerm;

/* add_loss: takes in a sum over the call's samples, and `counted`, the share of their labels that are not ignored.
 * Gives 0, or a failure. */
static int add_loss(TrainCall* call, float sum, float counted) {
  if (counted > 0) call->loss += call->rule->reported_weight * sum / counted;
  if (call->rule->pools_labels) {
    call->counted += counted;
    call->gradient_scale = call->counted > 0 ? (float)call->rule->calls_per_step / call->counted : 0;
  }
  return isfinite(call->loss) ? 0 : LOSS_FAILURE;
}

/* row_class_weight: that of the class which a row of targets stands for. One that is alone is class 1 above a half. */
static float row_class_weight(const LossTerm* term, const float* target) {
  size_t best = 0;
  if (term->class_weights == NULL) return 1;
  if (term->width == 1) return term->class_weights[*target > 0.5f];
  for (size_t i = 1; i < term->width; ++i) {
    if (target[i] > target[best]) best = i;
  }
  return term->class_weights[best];
}

/* row_cross_entropy: of a softmax. `gradient` may be `target`. */
static float row_cross_entropy(const LossTerm* term, const float* logits, const float* target, float* gradient,
                               float scale) {
  const float of_class = row_class_weight(term, target);
  float peak = logits[0], partition = 0, mass = 0, agreement = 0;
  for (size_t i = 1; i < term->width; ++i) {
    if (logits[i] > peak) peak = logits[i];
  }
  for (size_t i = 0; i < term->width; ++i) {
    const float share = of_class * (term->kept * target[i] + term->spread);
    partition += expf(logits[i] - peak);
    mass += share;
    if (share != 0) agreement += share * (logits[i] - peak); /* a masked class is free */
    gradient[i] = share;
  }
  for (size_t i = 0; i < term->width; ++i) {
    gradient[i] = scale * (expf(logits[i] - peak) * (mass / partition) - gradient[i]);
  }
  return mass * logf(partition) - agreement;
}

/* cross_entropy_loss: the mean over the rows that are not ignored. */
static int cross_entropy_loss(TrainCall* call, const LossTerm* term, const float* logits, const float* target,
                              float* gradient) {
  const size_t rows = term->samples * term->rows, width = term->width;
  const float per_row = term->weight / (float)term->rows;
  float scale = call->sample_weight * per_row, sum = 0;
  size_t counted = 0;
  for (size_t row = 0; row < rows; ++row) counted += target[row * width] >= 0;
  if (!call->rule->pools_labels && counted > 0) scale *= (float)rows / (float)counted;
  for (size_t at = 0; at < rows * width; at += width) {
    if (target[at] < 0) {
      memset(gradient + at, 0, width * sizeof(float));
    } else {
      sum += row_cross_entropy(term, logits + at, target + at, gradient + at, scale);
    }
  }
  return add_loss(call, per_row * sum, (float)counted / (float)rows);
}

/* Penalty: one element's loss, and its derivative by the prediction. */
typedef struct {
  float value, slope;
} Penalty;

/* squared_penalty: of the mean squared error. */
static Penalty squared_penalty(float prediction, float target) {
  const float error = prediction - target;
  const Penalty penalty = {error * error, 2 * error};
  return penalty;
}

/* absolute_penalty: of the mean absolute error. */
static Penalty absolute_penalty(float prediction, float target) {
  const float error = prediction - target;
  const Penalty penalty = {fabsf(error), (float)((error > 0) - (error < 0))};
  return penalty;
}

/* huber_penalty: with a delta of 1. */
static Penalty huber_penalty(float prediction, float target) {
  const float error = prediction - target, slope = error < -1 ? -1 : error > 1 ? 1 : error;
  const Penalty penalty = {slope * (error - 0.5f * slope), slope};
  return penalty;
}

/* binary_penalty: the binary cross-entropy, as max(x, 0) - x t + log(1 + e^-|x|), in which nothing overflows. */
static Penalty binary_penalty(float logit, float target) {
  const float odds = expf(-fabsf(logit)), doubt = odds / (odds + 1), miss = logit < 0 ? -target : 1 - target;
  const Penalty penalty = {logit * miss + log1pf(odds), logit < 0 ? miss + doubt : miss - doubt};
  return penalty;
}

/* focal_penalty: with a gamma of 2 and an alpha of 0.25. */
static Penalty focal_penalty(float logit, float target) {
  const Penalty entropy = binary_penalty(logit, target);
  const float yes = 1 / (1 + expf(-logit)), no = 1 / (1 + expf(logit));
  const float wrong = target * no + (1 - target) * yes, twice_its_slope = (2 - 4 * target) * yes * no;
  const float factor = (0.75f - 0.5f * target) * wrong;
  const Penalty penalty = {factor * wrong * entropy.value,
                           factor * (wrong * entropy.slope + twice_its_slope * entropy.value)};
  return penalty;
}

/* mean_penalty_loss: the mean over all elements. `gradient` may be `target`. */
static int mean_penalty_loss(TrainCall* call, const LossTerm* term, const float* prediction, const float* target,
                             float* gradient, Penalty (*penalty_of)(float, float)) {
  const size_t width = term->width, count = term->samples * term->rows * width;
  const float per_element = term->weight / (float)(term->rows * width);
  float sum = 0;
  for (size_t first = 0; first < count; first += width) {
    const float share = per_element * row_class_weight(term, target + first);
    const float scale = call->sample_weight * share;
    float row_sum = 0;
    for (size_t i = first; i < first + width; ++i) {
      const Penalty penalty = penalty_of(prediction[i], term->kept * target[i] + term->spread);
      row_sum += penalty.value;
      gradient[i] = scale * penalty.slope;
    }
    sum += share * row_sum;
  }
  return add_loss(call, sum, 1);
}

/* dice_loss: the mean over a sample's columns of 1 - (2 sum(p t) + 1) / (sum(p) + sum(t) + 1). */
static int dice_loss(TrainCall* call, const LossTerm* term, const float* prediction, const float* target,
                     float* gradient) {
  const size_t width = term->width, size = term->rows * width;
  const float per_column = term->weight / (float)width;
  float sum = 0;
  for (size_t column = 0; column < term->samples * width; ++column) {
    const size_t first = column / width * size + column % width;
    float both = 0, either = 1, overlap, step;
    for (size_t i = first; i < first + size; i += width) {
      both += prediction[i] * target[i];
      either += prediction[i] + target[i];
    }
    overlap = (2 * both + 1) / either;
    step = call->sample_weight * per_column / either;
    for (size_t i = first; i < first + size; i += width) gradient[i] = step * (overlap - 2 * target[i]);
    sum += per_column * (1 - overlap);
  }
  return add_loss(call, sum, 1);
}

/* summed_loss: terms that the graph has computed itself. `gradient` may be `terms`. */
static int summed_loss(TrainCall* call, const float* terms, float* gradient, size_t count) {
  float sum = 0;
  for (size_t i = 0; i < count; ++i) {
    sum += terms[i];
    gradient[i] = call->sample_weight;
  }
  return add_loss(call, sum, 1);
}
