#include "compile/losses.h"

#include "compile/probabilities.h"
#include "data/files/port_files.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/exchange.h"
#include "primitives/loss.h"
#include "primitives/slot_names.h"
#include "primitives/softmax.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

using kernels::Loss;

bool is_wide(Value output) { return output.rank() > 0 && output.shape().back() > 1; }

Loss default_loss(Value output, TargetKind target) {
  if (const auto own = own_cross_entropy(output)) return *own;
  if (target != TargetKind::Labels) return Loss::MeanSquaredError;
  return is_wide(output) ? Loss::CrossEntropy : Loss::BinaryCrossEntropy;
}

// Whether the classes along the last axis exclude each other.
bool has_one_class(Loss kind, Value output, TargetKind target) {
  if ((kind == Loss::Dice ? own_cross_entropy(output) : kind) == Loss::CrossEntropy) return true;
  return kernels::classifies(kind) && is_wide(output) && target == TargetKind::Labels;
}

Value prediction_for(const prim::Loss& term, Value output) {
  if (!kernels::classifies(term.kind)) return convert(output, Element::Real);
  if (term.kind != Loss::Dice) return logits_for(term.kind, output);
  // Probabilities are made anew, since a quantized model's own are rounded.
  const Loss like = own_cross_entropy(output).value_or(
      term.has_one_class && !is_probability(output) ? Loss::CrossEntropy : Loss::BinaryCrossEntropy);
  const Value logits = logits_for(like, output);
  return like == Loss::CrossEntropy ? softmax(logits) : unary(kernels::Unary::Logistic, logits);
}

std::vector<float> checked_weights(const std::vector<double>& weights, Index classes, const Port& output) {
  if (std::ssize(weights) != classes) {
    fail(Code::BadData, "@class_weights has {} values; the output '{}' has {} classes", weights.size(), output.name,
         classes);
  }
  return {weights.begin(), weights.end()};
}

Seed seed_of_loss(prim::Loss term, Value prediction, Value target, std::span<const float> factors) {
  if (!factors.empty() && !kernels::classifies(term.kind)) {
    if (term.is_reported) {
      prim::Loss in_own_units = term;
      in_own_units.weight = 0;
      loss(std::move(in_own_units), prediction, target);
      term.is_reported = false;
    }
    const Value factor =
        constant(*prediction.graph, std::vector<float>(factors.begin(), factors.end()), {std::ssize(factors)});
    prediction = prediction * factor;
    target = target * factor;
  }
  return {prediction.id, loss(std::move(term), prediction, target).id};
}

}  // namespace

Losses add_losses(Forward& forward, std::span<const Port> outputs, std::span<const TargetKind> targets,
                  const LossOptions& options, std::span<const float> value_factors) {
  Graph& graph = forward.graph;
  Losses losses;
  bool is_smoothed = false, is_weighed = false;
  for (int position = 0; position < std::ssize(outputs); ++position) {
    const Value output = graph.value(forward.outputs[position]);
    if (targets[position] == TargetKind::None && options.own.contains(position)) {
      fail(Code::BadData, "@loss names the output {}, which has no target; give it a @target, or leave its loss out",
           describe_port(outputs[position]));
    }
    if (targets[position] == TargetKind::None || output.count() == 0) continue;
    graph.work_on({output.node().place.subgraph}, false);
    const WeightedLoss asked = options.of(position);
    const Loss chosen = asked.kind.value_or(default_loss(output, targets[position]));
    const bool is_entropy = kernels::classifies(chosen) && chosen != Loss::Dice;
    prim::Loss term{.kind = chosen,
                    .counts_accuracy = kernels::classifies(chosen) && !losses.has_accuracy(),
                    .label_smoothing = is_entropy ? static_cast<float>(options.label_smoothing) : 0,
                    .has_one_class = has_one_class(chosen, output, targets[position]),
                    .output = position,
                    .weight = static_cast<float>(asked.weight)};
    const Value prediction = prediction_for(term, output);
    if (chosen == Loss::CrossEntropy && !is_wide(prediction)) {
      fail(Code::BadOption, "the output '{}' has one class, so its cross-entropy is always 0; use binary-cross-entropy",
           outputs[position].name);
    }
    if (term.counts_accuracy) {
      const Index classes = count_classes(prediction.shape());
      losses.accuracy_output = position;
      losses.classes = term.has_one_class || !is_wide(prediction) ? classes : 0;
      losses.width = is_wide(prediction) ? classes : 1;
      losses.threshold = term.threshold();
      if (options.class_weights && is_entropy) {
        term.class_weights = checked_weights(options.class_weights(position), classes, outputs[position]);
      }
    }
    is_smoothed = is_smoothed || is_entropy;
    is_weighed = is_weighed || !term.class_weights.empty();
    if (!kernels::classifies(chosen) && targets[position] == TargetKind::Values && losses.values_output < 0) {
      losses.values_output = position;
    }
    term.is_reported = options.reports_classes && (term.counts_accuracy || losses.values_output == position);
    const Value target = model_target(graph, {position}, prediction.shape());
    if (losses.objective.empty()) {
      losses.first_output = position;
      losses.first_kind = chosen;
    } else {
      losses.later_kinds.push_back(chosen);
    }
    losses.weights.push_back(asked.weight);
    const std::span<const float> factors = position == 0 ? value_factors : std::span<const float>{};
    losses.objective.push_back({std::string(metric::loss), seed_of_loss(term, prediction, target, factors)});
    if (term.counts_accuracy) losses.objective.push_back({std::string(metric::correct)});
  }
  if (losses.objective.empty()) fail(Code::BadData, "no output has a target, so there is no loss");
  if (options.class_weights && !is_weighed) fail(Code::Usage, "@class_weights needs a cross-entropy loss, or focal");
  if (options.label_smoothing > 0 && !is_smoothed) {
    fail(Code::Usage, "@label_smoothing needs a cross-entropy loss, or focal");
  }
  return losses;
}

}  // namespace circlet
