// The nodes that train a detector. A place is an anchor or a cell, for which the model gives scores and perhaps a box.
// `objects` is target_part::objects as [batch, rows, 6], and `anchors` is [places, 4]: y, x, height and width.
#pragma once

#include "graph/primitive.h"

namespace circlet {

// Each gives [batch, places, 2]; see prim::Matching. The rule is Overlap or Position.
Value match_anchors(prim::Matching::Rule rule, Value objects, Value anchors);
Value match_cells(Value objects, Index rows, Index columns);
// boxes: [batch, places, 4], as x, y, width and height. logits: [batch, places, classes]. `cells` may be null.
Value match_predictions(Value objects, Value boxes, Value logits, Value cells);

// These add to the metric `loss`, and give the gradient of their first value, which is [batch, places, numbers]. The
// terms' slots are filled in here. `anchors` is null where the boxes are decoded.
Value score_loss(prim::ScoreLoss term, Value logits, Value matches, Value objects);
Value box_loss(prim::BoxLoss term, Value boxes, Value matches, Value objects, Value anchors);

}  // namespace circlet
