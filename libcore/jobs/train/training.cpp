#include "jobs/train/training.h"

#include <numeric>

#include "backends/cpu/cpu_backend.h"
#include "compile/replay_loss.h"
#include "compile/training_graph.h"
#include "data/files/port_files.h"
#include "edit/data_metadata.h"
#include "edit/tail.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/train/held_zeros.h"
#include "jobs/train/lessons.h"
#include "jobs/train/new_predictors.h"
#include "passes/fuse_formulas.h"
#include "primitives/update.h"
#include "runtime/cpu_count.h"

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

Prepared with_training_data(Prepared prepared, const TrainSettings& settings) {
  if (!prepared.data) return prepared;
  prepared = with_picture_range_to_train(std::move(prepared), settings);
  TrainSettings settled = settings;
  settle_clip_settings(prepared, settled);
  if (settled.augmentation.any()) prepared.data->check_augmentation(settled.augmentation);
  if (settled.augmentation.any() && prepared.data->holds_clips()) {
    const RunSettings& run = settings.run;
    const DataContext context{
        .threads = run.threads.value_or(usable_cpus()), .progress = run.decode_progress, .cluster = run.cluster};
    prepared.data = std::make_shared<Dataset>(prepared.data->with_waveforms(run.data.noise, context));
  }
  if (settings.validation_split) {
    auto [training, validation] = prepared.data->split(*settings.validation_split, settings.seed);
    prepared.data = std::make_shared<Dataset>(std::move(training));
    prepared.validation = std::make_shared<Dataset>(std::move(validation));
  }
  return prepared;
}

std::shared_ptr<const Dataset> open_validation(const Workload& workload, const TrainSettings& settings,
                                               const Warn& warn) {
  RunSettings reading = settings.run;
  reading.data.path = settings.validation.path;
  reading.data.inputs = settings.validation.inputs;
  reading.data.targets = settings.validation.targets;
  reading.data.signals = workload.data->signals();
  reading.data.preprocessing =
      workload.picture_range ? preprocessing_of(*workload.picture_range) : settings.run.data.preprocessing;
  StoredMetadata stored = read_stored_metadata(workload.model, workload.entry, ignore_warning, workload.detector.get());
  stored.class_names = workload.data->class_names();
  if (!workload.data->column_names().empty()) stored.record.columns = workload.data->column_names();
  if (settings.distillation.teacher) {
    const DataAim aim = settle_lesson_data(reading.data, DataPurpose::Validation, settings.distillation, warn);
    return open_data(workload, reading, std::move(stored), aim, warn);
  }
  auto validation = open_data(workload, reading, std::move(stored), {DataPurpose::Validation}, warn);

  for (int output = 0; output < std::ssize(workload.entry.outputs); ++output) {
    const auto has_target = [&](const Dataset& data) { return data.target_kind(output) != TargetKind::None; };
    if (has_target(*validation) != has_target(*workload.data)) {
      fail(Code::BadData, "the output {} has a target in only one of the training and the validation data",
           describe_port(workload.entry.outputs[output]));
    }
  }
  return validation;
}

std::vector<double> class_weights_of(const Dataset& data, int output, const ClassWeights& weights) {
  return weights.balanced ? balanced_weights(data.class_counts(output)) : weights.given;
}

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
