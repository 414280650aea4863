// Non-maximum suppression of boxes.
#pragma once

#include "graph/graph.h"

namespace circlet {

// boxes: [boxes, 4], as two corners. scores: [rows, boxes]. For each row, it takes the boxes that have `least_score` or
// more, best first, and passes over any whose intersection over union with one that it has taken exceeds
// `most_overlap`. Of equal scores the earlier comes first. The result is their indexes, [rows, count], padded with -1.
Value suppression(Value boxes, Value scores, Index count, float least_score, float most_overlap);

}  // namespace circlet
