// Losses with their gradients, and accuracy.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// Both cross-entropies take logits. Huber's delta is 1.
enum class Loss { MeanSquaredError, MeanAbsoluteError, Huber, CrossEntropy, BinaryCrossEntropy, Focal, Dice };

// Keras's loss of [rows, width] predictions: the mean over rows for cross-entropy, and over all elements otherwise.
// Writes `weight` times its gradient, unless `gradient` is null; `gradient` may be `target`.
// A row of cross-entropy targets need not sum to 1.
double loss(Loss kind, Index rows, Index width, const float* prediction, const float* target, float weight,
            float* gradient);

// The share of rows whose first largest prediction and target are in the same place.
double categorical_accuracy(Index rows, Index width, const float* prediction, const float* target);

// The share of elements where (prediction > threshold) equals (target > 0.5).
double binary_accuracy(Index count, float threshold, const float* prediction, const float* target);

}  // namespace circlet::kernels
