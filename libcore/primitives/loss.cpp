#include "primitives/loss.h"

#include "primitives/slot_names.h"

namespace circlet {
namespace {

Value add_tally(const prim::Tally& tally, Value x) {
  if (!x.per_sample() || !x.is_real()) fail(Code::Internal, "a metric takes real numbers of each sample");
  return x.graph->add({make_primitive(tally), {x.id}, tally.weight_slot ? x.shape() : Shape{0}});
}

}  // namespace

Index count_classes(const Shape& prediction) { return std::max<Index>(2, prediction.empty() ? 1 : prediction.back()); }

Value loss(prim::Loss term, Value prediction, Value target) {
  SlotTable& slots = prediction.graph->slots();
  term.loss_slot = slots.declare(metric::loss, SlotKind::Sum);
  term.weight_slot = slots.declare_argument<float>(step_argument::loss_weight);
  term.ignored_slot = slots.declare_argument<double>(step_argument::ignored_share(term.output));
  if (term.counts_accuracy) term.correct_slot = slots.declare(metric::correct, SlotKind::Sum);
  return prediction.graph->add({make_primitive(std::move(term)), {prediction.id, target.id}, prediction.shape()});
}

Value label_loss(prim::LabelLoss term, Value logits, Value labels) {
  SlotTable& slots = logits.graph->slots();
  term.loss_slot = slots.declare(metric::loss, SlotKind::Sum);
  term.weight_slot = slots.declare_argument<float>(step_argument::loss_weight);
  term.ignored_slot = slots.declare_argument<double>(step_argument::ignored_share(0));
  term.correct_slot = slots.declare(metric::correct, SlotKind::Sum);
  return logits.graph->add({make_primitive(term), {logits.id, labels.id}, logits.shape()});
}

Value add_to_loss(Value x) {
  SlotTable& slots = x.graph->slots();
  return add_tally({.slot = slots.declare(metric::loss, SlotKind::Sum),
                    .weight_slot = slots.declare_argument<float>(step_argument::loss_weight)},
                   x);
}

void add_to_sum(std::string_view name, Value x) { add_tally({x.graph->slots().declare(name, SlotKind::Sum)}, x); }

void add_to_maximum(std::string_view name, Value x) {
  add_tally({x.graph->slots().declare(name, SlotKind::Maximum), true}, x);
}

}  // namespace circlet
