// Losses with their gradients, and accuracy.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// Both cross-entropies and Focal take logits, and Dice takes probabilities. Huber's delta is 1; Focal's gamma is 2, and
// its alpha 0.25.
enum class Loss { MeanSquaredError, MeanAbsoluteError, Huber, CrossEntropy, BinaryCrossEntropy, Focal, Dice };

// Its targets are probabilities.
constexpr bool classifies(Loss kind) {
  return kind != Loss::MeanSquaredError && kind != Loss::MeanAbsoluteError && kind != Loss::Huber;
}

// It takes each element for the logit of a yes or a no.
constexpr bool is_binary(Loss kind) { return kind == Loss::BinaryCrossEntropy || kind == Loss::Focal; }

// Stands among probabilities for a label that does not count.
inline constexpr float ignored_target = -1;

// The loss of [rows, width] predictions: the mean over rows for cross-entropy, over columns for Dice, and over all
// elements otherwise.
// Writes `weight` times its gradient; `gradient` may be `target`.
// A row of cross-entropy targets need not sum to 1.
// With `skips_ignored`, the result is the loss of the targets that count, times their share of all.
double loss(Loss kind, Index rows, Index width, const float* prediction, const float* target, float weight,
            float* gradient, bool skips_ignored = false);

// The share of rows whose first largest prediction and target are in the same place. An ignored target is never met.
double categorical_accuracy(Index rows, Index width, const float* prediction, const float* target);

// Likewise, the share of elements where (prediction > threshold) equals (target > 0.5).
double binary_accuracy(Index count, float threshold, const float* prediction, const float* target);

}  // namespace circlet::kernels
