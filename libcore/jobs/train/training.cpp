#include "jobs/train/training.h"

#include "backends/cpu/cpu_backend.h"
#include "compile/replay_loss.h"
#include "compile/training_graph.h"
#include "edit/tail.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/train/held_zeros.h"
#include "jobs/train/lessons.h"
#include "jobs/train/new_predictors.h"
#include "jobs/train/training_data.h"
#include "passes/fuse_formulas.h"
#include "primitives/update.h"

namespace circlet {
namespace {

// Without data, the kind of loss is a guess, and neither smoothing nor weights change the plan.
LossOptions loss_options(const Prepared& prepared, const ClipWindows* windows, const TrainSettings& settings) {
  LossOptions options = chosen_losses(settings.run, prepared.entry.outputs);
  if (!prepared.data) return options;
  options.label_smoothing = settings.label_smoothing;
  if (!settings.class_weights.any()) return options;
  options.class_weights = [&, windows](int output) {
    if (windows != nullptr && settings.class_weights.balanced) return balanced_weights(windows->class_counts(output));
    return class_weights_of(*prepared.data, output, settings.class_weights);
  };
  return options;
}

Planned plan_steps(Prepared prepared, const ClipWindows* windows, const TrainSettings& settings,
                   std::optional<Index> samples) {
  if (prepared.data) samples = TrainingSamples{*prepared.data, windows}.size();
  // Shuffling gives a process other samples in each epoch, and a run other rows of text.
  const int processes = settings.run.cluster->size();
  const bool repeats_samples = settings.epochs > 1 && !settings.augmentation.any() && processes == 1 &&
                               windows == nullptr && !learns_text(prepared);
  const Index batch_size = std::min(settings.batch_size, samples.value_or(settings.batch_size));
  return compile(std::move(prepared), settings.run, batch_size, repeats_samples ? samples : std::nullopt, processes);
}

}  // namespace

Training compile_training(Prepared prepared, TrainSettings settings, std::optional<Index> samples, const Warn& warn,
                          std::optional<Replay> replay, const Lessons* lessons) {
  settle_clip_settings(prepared, settings);
  const TrainingWindows windows = unroll_over_clips(prepared, settings);
  Forward& forward = prepared.forward;
  const LossOptions options = loss_options(prepared, windows.training.get(), settings);
  Losses losses = lessons != nullptr ? lessons->add_objective_to(prepared, options) : add_objective(prepared, options);
  if (replay) {
    const int head = find_head(prepared.model, prepared.entry);
    losses.objective.push_back(replay_loss(forward, prepared.entry.subgraph, head, std::move(*replay)));
  }
  fuse_formulas(forward.graph, cpu::plan_target());
  std::vector<NodeId> gradients = add_backward(prepared.model, forward, losses.objective, warn);
  if (settings.add_classes) hold_absent_classes(prepared, gradients);
  stop_gradients_at_zeros(prepared, settings.pruning, gradients);
  add_updates(forward, gradients, settings.optimizer, settings.clip_norm);
  std::map<NodeId, NodeId> best_copies;
  if (settings.keep_best) {
    for (const Parameter& parameter : forward.parameters) {
      best_copies[parameter.variable] = spare_copy(forward.graph.value(parameter.variable)).id;
    }
    if (forward.spans != no_node) best_copies[forward.spans] = spare_copy(forward.graph.value(forward.spans)).id;
  }
  return {plan_steps(std::move(prepared), windows.training.get(), settings, samples), std::move(losses), windows,
          std::move(best_copies)};
}

Training compile_gradients(Prepared prepared, TrainSettings settings, const GradientUse& use) {
  settle_clip_settings(prepared, settings);
  const TrainingWindows windows = unroll_over_clips(prepared, settings);
  Forward& forward = prepared.forward;
  Losses losses = add_objective(prepared, loss_options(prepared, windows.training.get(), settings));
  fuse_formulas(forward.graph, cpu::plan_target());
  const std::vector<NodeId> all = add_backward(prepared.model, forward, losses.objective, ignore_warning);
  std::vector<Value> gradients;
  gradients.reserve(forward.parameters.size());
  for (const Parameter& parameter : forward.parameters)
    gradients.push_back(forward.graph.value(all[parameter.variable]));
  forward.graph.work_on({}, true);
  use(gradients);
  return {plan_steps(std::move(prepared), windows.training.get(), settings, std::nullopt), std::move(losses), windows};
}

}  // namespace circlet
