// The fused losses.
#pragma once

#include "graph/primitive.h"

namespace circlet {

// Along a prediction's last axis. A single score tells two classes apart.
Index count_classes(const Shape& prediction);

// Adds the loss to the host's metrics. The result is its gradient with respect to the prediction.
Value loss(const prim::Loss& term, Value prediction, Value target);

}  // namespace circlet
