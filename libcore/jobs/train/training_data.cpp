#include "jobs/train/training_data.h"

#include <numeric>

#include "data/files/port_files.h"
#include "edit/data_metadata.h"
#include "jobs/probe/picture_range.h"
#include "jobs/train/clip_training.h"
#include "jobs/train/second_reading.h"
#include "jobs/train/teacher.h"
#include "runtime/cpu_count.h"

namespace circlet {

Prepared with_training_data(Prepared prepared, const TrainSettings& settings) {
  if (!prepared.data) return prepared;
  prepared = with_picture_range_to_train(std::move(prepared), settings);
  TrainSettings settled = settings;
  settle_clip_settings(prepared, settled);
  if (settled.augmentation.any()) prepared.data->check_augmentation(settled.augmentation);
  if (settled.augmentation.any() && prepared.data->holds_clips()) {
    const RunSettings& run = settings.run;
    const DataContext context{.threads = run.threads.value_or(usable_cpus()),
                              .progress = for_second_reading(run.decode_progress),
                              .cluster = run.cluster};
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

std::vector<double> balanced_weights(const std::vector<Index>& counts) {
  const auto samples = static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const auto occurring = std::ssize(counts) - std::ranges::count(counts, 0);
  std::vector<double> weights;
  weights.reserve(counts.size());
  for (const Index count : counts) weights.push_back(count > 0 ? samples / static_cast<double>(occurring * count) : 1);
  return weights;
}

}  // namespace circlet
