#include "jobs/train/finish_result.h"

#include <algorithm>

#include "edit/adapters/attach.h"
#include "edit/adapters/merge.h"
#include "edit/data_metadata.h"
#include "edit/fold_preprocessing.h"
#include "jobs/session/add_objective.h"
#include "jobs/train/held_zeros.h"
#include "jobs/train/lessons.h"

namespace circlet {
namespace {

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

void finish_result(TrainResult& result, const Model& source, const Training& training, const TrainSettings& settings,
                   const Warn& warn) {
  const bool is_adapted = has_adapters(training.model), reconstructs = training.data->signals().reconstructs;
  if (is_adapted) merge_trained_adapters(result, settings.seed, warn);
  result.rescaled_outputs = find_rescaled_outputs(source, result.model);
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
}

}  // namespace circlet
