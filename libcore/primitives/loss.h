// The fused losses.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "kernels/loss.h"

namespace circlet {

struct LossTerm {
  kernels::Loss kind = kernels::Loss::MeanSquaredError;
  bool counts_accuracy = false;
  float label_smoothing = 0;         // of a cross-entropy, as in Keras
  std::vector<float> class_weights;  // empty, or one for each class
  bool has_one_class = false;  // each row, so that its largest score is the prediction, under either cross-entropy
};

// Along a prediction's last axis. A single score tells two classes apart.
Index count_classes(const Shape& prediction);

// Adds the loss to the host's metrics. The result is its gradient with respect to the prediction.
Value loss(const LossTerm& term, Value prediction, Value target);

}  // namespace circlet
