// The cross-entropy of a row of logits whose target is one class's number.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

struct LabelScore {
  double loss = 0;
  bool is_hit = false;  // the label has the first largest logit
};

// Writes `weight` times the loss's gradient, which may take the logits' place. `smoothing` is the share of the target
// that is spread evenly over the classes.
LabelScore label_loss(Index classes, const float* logits, Index label, float smoothing, float weight, float* gradient);

}  // namespace circlet::kernels
