#include "jobs/train/starting_point.h"

#include "edit/adapters/attach.h"
#include "jobs/session/add_objective.h"
#include "jobs/train/adapted_model.h"
#include "jobs/train/added_classes.h"
#include "jobs/train/clip_training.h"
#include "jobs/train/headed_model.h"
#include "jobs/train/lessons.h"
#include "jobs/train/open_settings.h"
#include "jobs/train/standardized_data.h"
#include "jobs/train/table_start.h"
#include "jobs/train/training_data.h"

namespace circlet {
namespace {

// The data goes by its size, since a process is to read only its share.
void require_same_files(const CheckpointSource& source, const Workload& workload, Cluster& cluster) {
  const std::string adapters = adapters_fact(workload.model);
  const std::string own = fmt::format("a model with checksum {:08x}, {}{} samples to train on and {} to validate on",
                                      source.checksum(), adapters.empty() ? "" : "adapters of " + adapters + ", ",
                                      workload.data->size(), workload.validation ? workload.validation->size() : 0);
  const std::string first = cluster.text_of_leader(own);
  if (own != first) fail(Code::RanksDiffer, "found {}; expected {}, as rank 0 has", own, first);
}

}  // namespace

Prepared prepare_to_train(const Model& model, TrainSettings& settings, const Warn& warn) {
  DataAim aim{.validation_text = settings.validation.path};
  if (settings.distillation.teacher)
    aim = settle_lesson_data(settings.run.data, DataPurpose::Training, settings.distillation, warn);
  Prepared prepared = prepare(model, settings.run, &settings.selection, warn, aim);
  if (prepared.data && !has_labels(prepared, *prepared.data)) settings.may_restart = false;
  settle_validation(prepared, settings);
  return with_training_data(std::move(prepared), settings);
}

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

}  // namespace circlet
