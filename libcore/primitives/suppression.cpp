#include "primitives/suppression.h"

#include "graph/primitive.h"

namespace circlet {

Value suppression(Value boxes, Value scores, Index count, float least_score, float most_overlap) {
  return boxes.graph->add({make_primitive(prim::Suppression{least_score, most_overlap}),
                           {boxes.id, scores.id},
                           {scores.shape()[0], count},
                           Element::Integer});
}

}  // namespace circlet
