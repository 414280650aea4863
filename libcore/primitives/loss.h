// The nodes that add to the loss and to other metrics.
#pragma once

#include <string_view>

#include "graph/primitive.h"

namespace circlet {

// Along a prediction's last axis. A single score tells two classes apart.
Index count_classes(const Shape& prediction);

// A fused loss. It adds to the metric `loss` and, if the term says so, to `correct`. The result is the gradient with
// respect to the prediction. The term's slots are filled in here.
Value loss(prim::Loss term, Value prediction, Value target);
// Likewise, for output 0.
Value label_loss(prim::LabelLoss term, Value logits, Value labels);

// Of a Real with the sample axis, whose first axis is the model's own batch if it has one.
// Adds x's elements to the metric `loss`, and gives their gradient.
Value add_to_loss(Value x);
// Adds them to a metric of another name, or keeps the largest.
void add_to_sum(std::string_view name, Value x);
void add_to_maximum(std::string_view name, Value x);

}  // namespace circlet
