#include "jobs/train/train.h"

#include <cmath>
#include <utility>

#include "data/files/odd_data.h"
#include "edit/adapters/attach.h"
#include "edit/adapters/merge.h"
#include "edit/data_metadata.h"
#include "edit/fold_preprocessing.h"
#include "edit/tail.h"
#include "format/metadata/stale_metadata.h"
#include "format/metadata/stored_metadata.h"
#include "jobs/session/add_objective.h"
#include "jobs/train/adapted_model.h"
#include "jobs/train/added_classes.h"
#include "jobs/train/headed_model.h"
#include "jobs/train/kept_means.h"
#include "jobs/train/lessons.h"
#include "jobs/train/new_predictors.h"
#include "jobs/train/open_settings.h"
#include "jobs/train/standardized_data.h"
#include "jobs/train/table_start.h"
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

// The data goes by its size, since a process is to read only its share.
void require_same_files(const CheckpointSource& source, const Workload& workload, Cluster& cluster) {
  const std::string adapters = adapters_fact(workload.model);
  const std::string own = fmt::format("a model with checksum {:08x}, {}{} samples to train on and {} to validate on",
                                      source.checksum(), adapters.empty() ? "" : "adapters of " + adapters + ", ",
                                      workload.data->size(), workload.validation ? workload.validation->size() : 0);
  const std::string first = cluster.text_of_leader(own);
  if (own != first) fail(Code::RanksDiffer, "found {}; expected {}, as rank 0 has", own, first);
}

Prepared prepare_to_train(const Model& model, TrainSettings& settings, const Warn& warn) {
  DataAim aim{.validation_text = settings.validation.path};
  if (settings.distillation.teacher)
    aim = settle_lesson_data(settings.run.data, DataPurpose::Training, settings.distillation, warn);
  Prepared prepared = prepare(model, settings.run, &settings.selection, warn, aim);
  if (prepared.data && !has_labels(prepared, *prepared.data)) settings.may_restart = false;
  settle_validation(prepared, settings);
  return with_training_data(std::move(prepared), settings);
}

// The data is checked, a new head is fitted to it, and the selection is settled. Added classes may bring a replay.
Prepared find_starting_point(const CheckpointSource& source, TrainSettings& settings, std::optional<Replay>& replay,
                             const Teacher* teacher, const Warn& warn, const std::function<void()>& poll) {
  Model headed = adapted_model(headed_model(source.model(), settings, warn, teacher), settings, warn);
  Prepared prepared = prepare_to_train(headed, settings, warn);
  if (!settings.validation.empty() && !learns_text(prepared))
    prepared.validation = open_validation(prepared, settings, warn);
  if (settings.run.data.standardizes) standardize_data(prepared, warn);
  Cluster& cluster = *settings.run.cluster;
  if (cluster.size() > 1) require_same_files(source, prepared, cluster);
  if (cluster.leads()) prepared.data->check_values();
  if (cluster.leads() && prepared.validation) prepared.validation->check_values();
  if (settings.add_classes && learns_clips(prepared)) {
    fail(Code::Usage,
         "@add_classes does not apply to a streaming model's recordings; use @new_head with all the classes");
  }
  if (adds_to_classifier(source.model(), prepared, settings)) {
    replay = select_added_units(source.model(), prepared, settings, warn);
    start_added_units(source.model(), headed, prepared, settings, replay, warn, poll);
    return prepare(prepared.with_model(std::move(headed)), &settings.selection);
  }
  settle_selection(prepared, prepared.data->size(), settings);
  if (settings.may_restart && !has_adapters(headed) && !settings.trains_head_alone && !settings.pruning.holds_zeros) {
    if (std::optional<Model> restarted = restarted_for_table(prepared, settings, poll)) {
      settings.was_restarted = true;
      return prepare(prepared.with_model(std::move(*restarted)), &settings.selection);
    }
  }
  if (!settings.new_head && !settings.add_classes) return prepared;
  if (settings.new_head) start_head(headed, prepared, settings, poll);
  return prepare(prepared.with_model(std::move(headed)), &settings.selection);
}

void merge_trained_adapters(TrainResult& result, std::uint64_t seed, const Warn& warn) {
  Adapters adapters = attached_adapters(result.model);
  adapters.seed = seed;
  detach_adapters(result.model);
  merge_adapters(result.model, adapters, warn);
  result.adapter_file = encode_adapters(adapters);
}

// Within the threads and the micro-batch that training had.
void judge_result(TrainResult& result, const Workload& trained, RunSettings settings, bool reviews) {
  settings.threads = result.plan.threads;
  settings.micro_batch = result.plan.micro_batch;
  settings.memory_budget.reset();
  Workload workload{.model = result.model,
                    .entry = trained.entry,
                    .data = trained.validation ? trained.validation : trained.data,
                    .detector = trained.detector};
  if (trained.validation && trained.data->signals().reconstructs)
    workload.data = std::make_shared<Dataset>(trained.validation->with_anomalies());
  // A detector is judged by the boxes that it gives after its post-processing.
  if (trained.detector) workload.entry.outputs = choose_entry(result.model, settings.entry).outputs;
  if (reviews) result.review = review_samples(prepare(workload), settings);
  result.evaluation = evaluate(prepare(std::move(workload)), settings);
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
  const bool is_adapted = has_adapters(training.model);
  if (!is_adapted && count_tensors(training.model) != count_tensors(model)) drop_memory_plans(training.model, warn);
  if ((settings.new_head || settings.add_classes) && training.entry.subgraph == 0)
    drop_score_calibration(training.model, warn);
  if (!learns_text(training))
    store_training_metadata(training.model, training.entry, *training.data, warn, training.detector.get());
  store_label_columns(training.model, training.entry, *training.data, settings.run.data);
  if (const auto label = settings.run.data.ignore_label) store_ignored_label(training.model, training.entry, label);
  if (learns_clips(training)) store_skipped_calls(training.model, settings.run.data.signals.skip_calls);
  const bool reconstructs = training.data->signals().reconstructs;
  if (reconstructs && !training.validation) {
    warn_of_odd_data(warn,
                     "the model gets no threshold for anomalies, which takes normal samples that it has not learned; "
                     "add @val_split 0.2 or @val_data");
  }

  settle_pace(training, settings, poll);

  TrainResult result = Trainer(source, training, settings, observer, warn).train();
  if (!cluster.leads()) return result;
  if (is_adapted) merge_trained_adapters(result, settings.seed, warn);
  result.rescaled_outputs = find_rescaled_outputs(model, result.model);
  if (settings.pruning.share || settings.pruning.holds_zeros) {
    const ZeroCount count = count_zero_weights(result.model, find_large_weights(training));
    if (count.weights > 0) result.zeros = count;
  }
  result.is_requantized =
      std::ranges::any_of(training.model.subgraphs[training.entry.subgraph].tensors, &Tensor::has_scales);
  // Their losses say little of what they find.
  const bool locates = learns_boxes(training) || learns_points(training);
  const bool can_evaluate =
      !training.taught || has_labels(training, training.validation ? *training.validation : *training.data);
  if (can_evaluate && (settings.evaluate_result || is_adapted || result.is_requantized ||
                       ((reconstructs || locates) && training.validation))) {
    judge_result(result, training, settings.run, settings.evaluate_result);
  }
  if (reconstructs && training.validation) {
    result.threshold = choose_threshold(*result.evaluation->anomalies);
    store_error_threshold(result.model, training.entry, result.threshold->value);
  }
  if (result.is_requantized && training.validation && result.evaluation) {
    result.epochs[result.kept_epoch - 1].val_accuracy = result.evaluation->accuracy;
  }
  result.evaluated_on_validation = training.validation != nullptr;
  fold_preprocessing(result.model, warn);
  return result;
}

}  // namespace circlet
