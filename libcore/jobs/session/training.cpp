#include "jobs/session/training.h"

#include <numeric>

#include "compile/training_graph.h"
#include "jobs/session/picture_range.h"
#include "primitives/update.h"

namespace circlet {
namespace {

// As scikit-learn's: every class that occurs adds up to the same weight, and the mean over the samples is 1.
std::vector<double> balanced_weights(const std::vector<Index>& counts) {
  const auto samples = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const auto occurring = std::ssize(counts) - std::ranges::count(counts, 0);
  std::vector<double> weights;
  weights.reserve(counts.size());
  for (const Index count : counts) weights.push_back(count > 0 ? samples / static_cast<double>(occurring * count) : 1);
  return weights;
}

// Without data, the kind of loss is a guess, and neither smoothing nor weights change the plan.
LossOptions loss_options(const Prepared& prepared, const TrainSettings& settings) {
  LossOptions options{.kind = settings.run.loss};
  if (!prepared.data) return options;
  options.label_smoothing = settings.label_smoothing;
  if (!settings.class_weights.any()) return options;
  options.class_weights = [&](int output) { return class_weights_of(*prepared.data, output, settings.class_weights); };
  return options;
}

}  // namespace

Prepared prepare_to_train(const Model& model, const TrainSettings& settings, const Warn& warn) {
  Prepared prepared = prepare(model, settings.run, &settings.selection, warn);
  if (!prepared.data) return prepared;
  suit_pictures_to_train(prepared, settings);
  if (settings.augmentation.any()) prepared.data->check_augmentation(settings.augmentation);
  if (settings.validation_split) {
    auto [training, validation] = prepared.data->split(*settings.validation_split, settings.seed);
    prepared.data = std::make_shared<Dataset>(std::move(training));
    prepared.validation = std::make_shared<Dataset>(std::move(validation));
  }
  return prepared;
}

std::vector<double> class_weights_of(const Dataset& data, int output, const ClassWeights& weights) {
  return weights.balanced ? balanced_weights(data.class_counts(output)) : weights.given;
}

Training::Training(const Model& model, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn)
    : Training(prepare_to_train(model, settings, warn), settings, samples, warn) {}

Training::Training(Prepared lowered, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn)
    : prepared(std::move(lowered)) {
  Forward& forward = prepared.forward;
  losses = add_losses(forward, prepared.entry.outputs, prepared.target_kinds(), loss_options(prepared, settings));
  add_updates(forward, add_backward(prepared.model, forward, losses, warn), settings.optimizer, settings.clip_norm);
  if (settings.keep_best) {
    for (const Parameter& parameter : forward.parameters) {
      best_copies[parameter.variable] = spare_copy(forward.graph.value(parameter.variable)).id;
    }
    if (forward.spans != no_node) best_copies[forward.spans] = spare_copy(forward.graph.value(forward.spans)).id;
  }
  if (prepared.data) samples = prepared.data->size();
  // Shuffling gives a process other samples in each epoch.
  const int processes = settings.cluster->size();
  const bool repeats_samples = settings.epochs > 1 && !settings.augmentation.any() && processes == 1;
  compiled = compile(prepared, settings.run, std::min(settings.batch_size, samples.value_or(settings.batch_size)),
                     repeats_samples ? samples : std::nullopt, processes);
}

Plan Training::plan() const {
  Plan described = describe_plan(prepared.model, compiled.program, compiled.layout);
  described.budget_bytes = compiled.budget;
  described.savings = compiled.savings;
  described.estimated_slowdown = compiled.estimated_slowdown;
  return described;
}

}  // namespace circlet
