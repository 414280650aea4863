#include "jobs/train/train.h"

#include <cmath>
#include <utility>

#include "data/files/odd_data.h"
#include "edit/adapters/attach.h"
#include "edit/data_metadata.h"
#include "edit/tail.h"
#include "format/metadata/stale_metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/session/add_objective.h"
#include "jobs/train/adapted_model.h"
#include "jobs/train/added_classes.h"
#include "jobs/train/finish_result.h"
#include "jobs/train/headed_model.h"
#include "jobs/train/kept_means.h"
#include "jobs/train/lessons.h"
#include "jobs/train/new_predictors.h"
#include "jobs/train/open_settings.h"
#include "jobs/train/starting_point.h"
#include "jobs/train/text_settings.h"
#include "jobs/train/trainer.h"

namespace circlet {
namespace {

Index count_tensors(const Model& model) {
  Index count = 0;
  for (const Subgraph& subgraph : model.subgraphs) count += std::ssize(subgraph.tensors);
  return count;
}

void warn_if_head_is_frozen(const Workload& workload, const Warn& warn) {
  std::vector<int> heads = class_predictors(workload);
  if (learns_points(workload)) heads = {read_tail(workload.model, workload.entry).source};
  if (heads.empty()) heads = {find_head(workload.model, workload.entry)};
  const auto is_in_head = [&](const ConstantUse& use) { return std::ranges::count(heads, use.entry_op) > 0; };
  if (std::ranges::any_of(workload.selected, is_in_head)) return;
  const int head = heads.front();
  warn({Code::NoGradient,
        compose("the new head, {}, is not selected, so it keeps its first weights; add @train {}",
                operator_label(workload.model, workload.entry.subgraph, head), head),
        {workload.entry.subgraph, head},
        Severity::Warning});
}

void store_skipped_calls(Model& model, std::optional<Index> calls) {
  DataRecord record = stored_record(model, ignore_warning);
  if (std::exchange(record.signals.skip_calls, calls) != calls) store_record(model, record);
}

// Ahead of the first step, so that checkpoints have it too.
void renew_metadata(Training& training, const Model& source, const TrainSettings& settings, const Warn& warn) {
  if (!has_adapters(training.model) && count_tensors(training.model) != count_tensors(source))
    drop_memory_plans(training.model, warn);
  if ((settings.new_head || settings.add_classes) && training.entry.subgraph == 0)
    drop_score_calibration(training.model, warn);
  if (!learns_text(training))
    store_training_metadata(training.model, training.entry, *training.data, warn, training.detector.get());
  store_label_columns(training.model, training.entry, *training.data, settings.run.data);
  if (const auto label = settings.run.data.ignore_label) store_ignored_label(training.model, training.entry, label);
  if (learns_clips(training)) store_skipped_calls(training.model, settings.run.data.signals.skip_calls);
}

}  // namespace

Plan plan_training(const Model& model, TrainSettings settings, std::optional<Index> samples, const Warn& warn,
                   std::vector<ConstantUse>* selected) {
  if (samples && settings.validation_split) {
    *samples = std::max<Index>(1, std::llround(static_cast<double>(*samples) * (1 - *settings.validation_split)));
  }
  settle_text_settings(model, settings);
  settle_from_checkpoint(CheckpointSource(model), settings);
  const std::unique_ptr<const Teacher> teacher = Teacher::of(settings);
  const Model headed = adapted_model(headed_model(model, settings, warn, teacher.get()), settings, warn);
  Prepared prepared = prepare_to_train(headed, settings, warn);
  std::optional<Replay> replay;
  if (adds_to_classifier(model, prepared, settings)) {
    replay = select_added_units(model, prepared, settings, warn);
  } else {
    settle_selection(prepared, prepared.data ? prepared.data->size() : samples, settings);
  }
  if (settings.trains_head_alone) prepared = prepare(prepared.with_model(headed), &settings.selection);
  const auto lessons = teacher ? std::make_unique<Lessons>(*teacher, prepared, settings) : nullptr;
  const Training training =
      compile_training(std::move(prepared), settings, samples, warn, std::move(replay), lessons.get());
  if (selected != nullptr) *selected = training.selected;
  return training.plan();
}

TrainResult train(const Model& model, TrainSettings settings, TrainObserver& observer, const Warn& warn) {
  if (settings.distillation.teacher && settings.run.data.empty())
    fail(Code::Usage, "@teacher needs samples to teach on: pass @data or @input");
  if (!settings.distillation.teacher && !has_targets_for(model, settings.run.data))
    fail(Code::Usage, "training needs data with targets: pass @data, or both @input and @target");
  Cluster& cluster = *settings.run.cluster;
  const auto poll = [&] {
    if (cluster.any(observer.wants_to_stop())) fail(Code::Interrupted, "stopped before the first step");
  };
  const CheckpointSource source(model);
  settle_text_settings(model, settings);
  settle_from_checkpoint(source, settings);
  std::optional<Replay> replay;
  std::unique_ptr<const Teacher> teacher = Teacher::of(settings);
  Prepared start = find_starting_point(source, settings, replay, teacher.get(), warn, poll);
  settle_clip_settings(start, settings);
  auto lessons = teacher ? std::make_unique<Lessons>(*teacher, start, settings) : nullptr;
  Training training =
      compile_training(std::move(start), settings, std::nullopt, warn, std::move(replay), lessons.get());
  if (lessons) {
    std::move(*lessons).give_to(training, [&](Index done, Index total) {
      poll();
      observer.taught(done, total);
    });
    // Training gets their memory.
    lessons.reset();
    teacher.reset();
  }
  drop_stale_means(training, model, settings);
  if (settings.new_head) warn_if_head_is_frozen(training, warn);
  renew_metadata(training, model, settings, warn);
  if (training.data->signals().reconstructs && !training.validation) {
    warn_of_odd_data(warn,
                     "the model gets no threshold for anomalies, which takes normal samples that it has not learned; "
                     "add @val_split 0.2 or @val_data");
  }

  settle_pace(training, settings, poll);

  TrainResult result = Trainer(source, training, settings, observer, warn).train();
  if (cluster.leads()) finish_result(result, model, training, settings, warn);
  return result;
}

}  // namespace circlet
