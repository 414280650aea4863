#include "compile/losses.h"

#include "compile/probabilities.h"
#include "primitives/exchange.h"
#include "primitives/loss.h"
#include "primitives/slot_names.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using kernels::Loss;

Loss default_loss(Value output, TargetKind target) {
  if (const auto own = own_cross_entropy(output)) return *own;
  if (target != TargetKind::Labels) return Loss::MeanSquaredError;
  return output.rank() > 0 && output.shape().back() > 1 ? Loss::CrossEntropy : Loss::BinaryCrossEntropy;
}

std::vector<float> checked_weights(const std::vector<double>& weights, Index classes, const Port& output) {
  if (std::ssize(weights) != classes) {
    fail(Code::BadData, "@class_weights has {} values; the output '{}' has {} classes", weights.size(), output.name,
         classes);
  }
  return {weights.begin(), weights.end()};
}

}  // namespace

Losses add_losses(Forward& forward, std::span<const Port> outputs, std::span<const TargetKind> targets,
                  const LossOptions& options) {
  Graph& graph = forward.graph;
  Losses losses;
  for (int position = 0; position < std::ssize(outputs); ++position) {
    const Value output = graph.value(forward.outputs[position]);
    if (targets[position] == TargetKind::None || output.count() == 0) continue;
    graph.work_on({output.node().place.subgraph}, false);
    const Loss chosen = options.kind.value_or(default_loss(output, targets[position]));
    const bool classifies = is_cross_entropy(chosen);
    const Value prediction = classifies ? logits_for(chosen, output) : convert(output, Element::Real);
    if (chosen == Loss::CrossEntropy && (prediction.rank() == 0 || prediction.shape().back() == 1)) {
      fail(Code::BadOption, "the output '{}' has one class, so its cross-entropy is always 0; use binary-cross-entropy",
           outputs[position].name);
    }
    prim::Loss term{chosen, classifies && !losses.has_accuracy(),
                    classifies ? static_cast<float>(options.label_smoothing) : 0};
    if (term.counts_accuracy) {
      const Index classes = count_classes(prediction.shape());
      const bool is_multi_label = chosen == Loss::BinaryCrossEntropy && targets[position] == TargetKind::Values &&
                                  prediction.rank() > 0 && prediction.shape().back() > 1;
      term.has_one_class = !is_multi_label && prediction.rank() > 0 && prediction.shape().back() > 1;
      losses.accuracy_output = position;
      losses.classes = is_multi_label ? 0 : classes;
      if (options.reports_classes && !is_multi_label) term.classes_port = position;
      if (options.class_weights) {
        term.class_weights = checked_weights(options.class_weights(position), classes, outputs[position]);
      }
    }
    const Value target = model_target(graph, {position}, prediction.shape());
    if (losses.objective.empty()) losses.first_kind = chosen;
    if (!losses.objective.empty()) losses.later_kinds.push_back(chosen);
    losses.objective.push_back({std::string(metric::loss), Seed{prediction.id, loss(term, prediction, target).id}});
    if (term.counts_accuracy) losses.objective.push_back({std::string(metric::correct)});
  }
  if (losses.objective.empty()) fail(Code::BadData, "no output has a target, so there is no loss");
  if (!losses.has_accuracy() && (options.label_smoothing > 0 || options.class_weights)) {
    fail(Code::Usage, "{} needs a cross-entropy loss",
         Message::naming(options.class_weights ? "class_weights" : "label_smoothing"));
  }
  return losses;
}

}  // namespace circlet
