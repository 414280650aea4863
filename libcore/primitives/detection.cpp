#include "primitives/detection.h"

#include <initializer_list>
#include <utility>
#include <vector>

#include "primitives/slot_names.h"

namespace circlet {
namespace {

std::vector<NodeId> ids_of_present(std::initializer_list<Value> values) {
  std::vector<NodeId> ids;
  for (const Value value : values) {
    if (value) ids.push_back(value.id);
  }
  return ids;
}

Value add_matching(const prim::Matching& matching, Index places, std::initializer_list<Value> inputs) {
  const Value objects = *inputs.begin();
  return objects.graph->add({make_primitive(matching), ids_of_present(inputs), {objects.shape()[0], places, 2}});
}

template <class Term>
Value add_detection_loss(Term term, std::initializer_list<Value> inputs) {
  const Value prediction = *inputs.begin();
  SlotTable& slots = prediction.graph->slots();
  term.loss_slot = slots.declare(metric::loss, SlotKind::Sum);
  term.weight_slot = slots.declare_argument<float>(step_argument::loss_weight);
  return prediction.graph->add({make_primitive(std::move(term)), ids_of_present(inputs), prediction.shape()});
}

}  // namespace

Value match_anchors(prim::Matching::Rule rule, Value objects, Value anchors) {
  return add_matching({rule}, anchors.shape()[0], {objects, anchors});
}

Value match_cells(Value objects, Index rows, Index columns) {
  return add_matching({prim::Matching::Rule::Centre, columns}, rows * columns, {objects});
}

Value match_predictions(Value objects, Value boxes, Value logits, Value cells) {
  return add_matching({prim::Matching::Rule::Alignment}, boxes.shape()[1], {objects, boxes, logits, cells});
}

Value score_loss(prim::ScoreLoss term, Value logits, Value matches, Value objects) {
  return add_detection_loss(term, {logits, matches, objects});
}

Value box_loss(prim::BoxLoss term, Value boxes, Value matches, Value objects, Value anchors) {
  return add_detection_loss(term, {boxes, matches, objects, anchors});
}

}  // namespace circlet
