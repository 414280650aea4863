#include "jobs/train/train.h"

#include <cmath>

#include "edit/tail.h"
#include "format/checksum.h"
#include "format/metadata/remembered.h"
#include "format/metadata/stale_metadata.h"
#include "jobs/session/fold_preprocessing.h"
#include "jobs/session/remember.h"
#include "jobs/train/headed_model.h"
#include "jobs/train/open_settings.h"
#include "jobs/train/table_start.h"
#include "jobs/train/trainer.h"

namespace circlet {
namespace {

Index count_tensors(const Model& model) {
  Index count = 0;
  for (const Subgraph& subgraph : model.subgraphs) count += std::ssize(subgraph.tensors);
  return count;
}

void warn_if_head_is_frozen(const Prepared& prepared, const Warn& warn) {
  const int head = find_head(prepared.model, prepared.entry);
  if (std::ranges::any_of(prepared.selected, [&](const ConstantUse& use) { return use.entry_op == head; })) return;
  warn({Code::NoGradient,
        fmt::format("the new head, {}, is not selected, so it keeps its first weights; add --train {}",
                    operator_label(prepared.model, prepared.entry.subgraph, head), head),
        {prepared.entry.subgraph, head},
        Severity::Warning});
}

// The data goes by its size, since a process is to read only its share.
void require_same_files(const Model& model, const Prepared& prepared, Cluster& cluster) {
  const std::string own =
      fmt::format("a model with checksum {:08x}, {} samples to train on and {} to validate on", model_checksum(model),
                  prepared.data->size(), prepared.validation ? prepared.validation->size() : 0);
  const Bytes bytes = cluster.from_leader(Bytes(std::vector(own.begin(), own.end())));
  const std::string_view first(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (own != first) fail(Code::RanksDiffer, "found {}; expected {}, as rank 0 has", own, first);
}

// The data is checked, a new head is fitted to it, and the selection is settled.
Prepared prepare_first_step(const Model& model, TrainSettings& settings, const Warn& warn,
                            const std::function<void()>& poll) {
  Model headed = headed_model(model, settings, warn);
  Prepared prepared = prepare_to_train(headed, settings, warn);
  if (!settings.validation.empty()) open_validation(prepared, settings, warn);
  Cluster& cluster = *settings.cluster;
  if (cluster.size() > 1) require_same_files(model, prepared, cluster);
  if (cluster.leads()) prepared.data->check_values();
  if (cluster.leads() && prepared.validation) prepared.validation->check_values();
  settle_selection(prepared, prepared.data->size(), settings);
  if (settings.may_restart && !settings.trains_head_alone) {
    if (const std::optional<Model> restarted = restarted_for_table(prepared, settings, poll)) {
      settings.was_restarted = true;
      return prepare_again(*restarted, prepared, settings.selection);
    }
  }
  if (!settings.new_head) return prepared;
  start_head(headed, prepared, settings, poll);
  return prepare_again(headed, prepared, settings.selection);
}

// Within the threads and the micro-batch that training had.
Evaluation evaluate_result(const TrainResult& result, const Prepared& trained, RunSettings settings) {
  settings.threads = result.plan.threads;
  settings.micro_batch = result.plan.micro_batch;
  settings.memory_budget.reset();
  return evaluate(prepare_on(result.model, trained.entry, trained.validation ? trained.validation : trained.data),
                  settings);
}

}  // namespace

Plan plan_training(const Model& model, TrainSettings settings, std::optional<Index> samples, const Warn& warn,
                   std::vector<ConstantUse>* selected) {
  if (samples && settings.validation_split) {
    *samples = std::max<Index>(1, std::llround(static_cast<double>(*samples) * (1 - *settings.validation_split)));
  }
  settle_from_checkpoint(model, settings);
  const Model headed = headed_model(model, settings, warn);
  Prepared prepared = prepare_to_train(headed, settings, warn);
  settle_selection(prepared, prepared.data ? prepared.data->size() : samples, settings);
  if (settings.trains_head_alone) prepared = prepare_again(headed, prepared, settings.selection);
  const Training training(std::move(prepared), settings, samples, warn);
  if (selected != nullptr) *selected = training.prepared.selected;
  return training.plan();
}

TrainResult train(const Model& model, TrainSettings settings, TrainObserver& observer, const Warn& warn) {
  if (!settings.run.data.may_have_targets())
    fail(Code::Usage, "training needs data with targets: pass --data, or both --input and --target");
  Cluster& cluster = *settings.cluster;
  const auto poll = [&] {
    if (cluster.any(observer.wants_to_stop())) fail(Code::Interrupted, "stopped before the first step");
  };
  settle_from_checkpoint(model, settings);
  Training training(prepare_first_step(model, settings, warn, poll), settings, std::nullopt, warn);
  Prepared& prepared = training.prepared;
  if (settings.new_head) warn_if_head_is_frozen(prepared, warn);
  if (count_tensors(prepared.model) != count_tensors(model)) drop_memory_plans(prepared.model, warn);
  if (settings.new_head && prepared.entry.subgraph == 0) drop_score_calibration(prepared.model, warn);
  remember(prepared.model, prepared.entry, *prepared.data, warn);

  settle_pace(training, settings, poll);

  TrainResult result = Trainer(model, training, settings, observer, warn).run();
  if (!cluster.leads()) return result;
  result.rescaled_outputs = find_rescaled_outputs(model, result.model);
  result.is_requantized =
      std::ranges::any_of(prepared.model.subgraphs[prepared.entry.subgraph].tensors, &Tensor::quantized);
  if (settings.evaluate_result || result.is_requantized) {
    result.evaluation = evaluate_result(result, prepared, settings.run);
  }
  if (result.is_requantized && prepared.validation) {
    result.epochs[result.kept_epoch - 1].val_accuracy = result.evaluation->accuracy;
  }
  result.evaluated_on_validation = prepared.validation != nullptr;
  fold_preprocessing(result.model, warn);
  return result;
}

}  // namespace circlet
