#include "primitives/loss.h"

namespace circlet {

Index count_classes(const Shape& prediction) { return std::max<Index>(2, prediction.empty() ? 1 : prediction.back()); }

Value loss(const prim::Loss& term, Value prediction, Value target) {
  return prediction.graph->add({make_primitive(term), {prediction.id, target.id}, prediction.shape()});
}

}  // namespace circlet
