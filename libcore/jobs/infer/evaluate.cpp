#include "jobs/infer/evaluate.h"

#include <cmath>
#include <numeric>

#include "data/text_runs.h"
#include "edit/data_metadata.h"
#include "jobs/infer/class_tally.h"
#include "jobs/infer/scored_clips.h"
#include "jobs/probe/picture_range.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/session/session.h"

namespace circlet {
namespace {

float mean_squared_difference(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  return static_cast<float>(sum / static_cast<double>(a.size()));
}

// Takes what the losses compare, for the figures that they do not give themselves.
class Comparisons : public OutputSink {
 public:
  Comparisons(const Workload& workload, const Losses& losses) : values_output_(losses.values_output) {
    if (losses.has_accuracy()) classes_.emplace(workload, losses);
    if (workload.data->signals().reconstructs) squared_errors_.resize(workload.data->size());
  }

  BatchHooks hooks() {
    const auto begin = [this](const DataBatch& batch) {
      first_sample_ = batch.first();
      errors_.assign(batch.count(), 0);
    };
    return {begin,
            [this](const DataBatch&) { error_sum_ = std::accumulate(errors_.begin(), errors_.end(), error_sum_); }};
  }

  void write(int /*output*/, Index /*run*/, std::span<const float> /*values*/) const override {}
  void write(int /*output*/, Index /*run*/, std::span<const Index> /*values*/) const override {}
  void compare(int output, Index place, std::span<const float> prediction,
               std::span<const float> target) const override {
    if (!squared_errors_.empty()) squared_errors_[first_sample_ + place] = mean_squared_difference(prediction, target);
    if (output != values_output_) return classes_->add(first_sample_ + place, prediction, target);
    double sum = 0;
    for (std::size_t i = 0; i < target.size(); ++i) sum += std::abs(prediction[i] - target[i]);
    errors_[place] = sum / static_cast<double>(target.size());
  }

  void move_into(Evaluation& evaluation) {
    if (classes_) std::move(*classes_).move_into(evaluation);
    if (values_output_ >= 0) evaluation.mae = error_sum_ / static_cast<double>(evaluation.samples);
  }

  std::vector<float> take_squared_errors() { return std::move(squared_errors_); }

 private:
  int values_output_;
  mutable std::optional<ClassTally> classes_;
  mutable std::vector<double> errors_;         // of the batch's samples, which are added up in their order
  mutable std::vector<float> squared_errors_;  // of all an autoencoder's samples
  Index first_sample_ = 0;
  double error_sum_ = 0;
};

void require_finite_loss(const Metrics& sums, const Dataset& data) {
  if (std::isfinite(sums[metric::loss])) return;
  // Only now, to name the sample at fault: reading all the data twice would slow every evaluation.
  data.check_values();
  fail(Code::BadData,
       "expected a finite loss, found {}: the model's outputs are no numbers, or too large; `circlet validate` finds "
       "weights that are not finite",
       std::abs(sums[metric::loss]));
}

Evaluation evaluate_text(Prepared prepared, const RunSettings& settings) {
  const Dataset& data = *prepared.data;
  const Losses losses = add_objective(prepared, {});
  Session session(compile(std::move(prepared), settings, inference_batch(data)));
  const Metrics sums = session.infer({data});
  require_finite_loss(sums, data);
  const auto rows = static_cast<double>(data.size());
  return {.samples = data.size(),
          .loss_kind = losses.first_kind,
          .loss = sums[metric::loss] / rows,
          .accuracy = sums[metric::correct] / rows,
          .tokens = total_text(data).counted};
}

}  // namespace

Evaluation evaluate(const Model& model, const RunSettings& settings, const Warn& warn) {
  if (!has_targets_for(model, settings.data))
    fail(Code::Usage, "evaluating needs data with targets: pass @data, or both @input and @target");
  Prepared prepared = with_picture_range(prepare(model, settings, nullptr, warn, {DataPurpose::Evaluation}), settings);
  prepared.data->check_targets();
  return evaluate(std::move(prepared), settings);
}

Evaluation evaluate(Prepared prepared, const RunSettings& settings) {
  const Dataset& data = *prepared.data;
  if (learns_text(prepared)) return evaluate_text(std::move(prepared), settings);
  if (learns_boxes(prepared)) return {.samples = data.size(), .boxes = score_boxes(std::move(prepared), settings)};
  if (learns_points(prepared)) return {.samples = data.size(), .points = score_points(std::move(prepared), settings)};
  std::optional<ScoredClips> clips;
  if (data.holds_calls()) clips.emplace(prepared, settings);
  LossOptions options = chosen_losses(settings, prepared.entry.outputs);
  options.reports_classes = true;
  const Losses losses = add_objective(prepared, options);
  Comparisons comparisons(prepared, losses);
  const bool scores_errors = data.signals().reconstructs;
  const std::optional<double> threshold =
      scores_errors ? read_stored_metadata(prepared.model, prepared.entry, ignore_warning).record.error_threshold
                    : std::nullopt;
  Session session(compile(std::move(prepared), settings, inference_batch(data)));
  const Metrics sums = clips ? clips->infer(session, comparisons, comparisons.hooks())
                             : session.infer({data}, &comparisons, comparisons.hooks());
  require_finite_loss(sums, data);
  const auto samples = static_cast<double>(data.size());
  Evaluation evaluation{data.size(), losses.first_kind, sums[metric::loss] / samples};
  if (losses.has_accuracy() && session.ignored_share(losses.accuracy_output) < 1) {
    evaluation.accuracy = sums[metric::correct] / samples;
  }
  comparisons.move_into(evaluation);
  if (clips) evaluation.wake_word = clips->wake_word();
  if (scores_errors) {
    const AnomalyScores& scores =
        evaluation.anomalies.emplace(score_anomalies(comparisons.take_squared_errors(), data, threshold));
    evaluation.auc = area_under_roc(scores.other, scores.normal);
  }
  return evaluation;
}

std::vector<float> reconstruction_errors(Prepared prepared, RunSettings settings) {
  settings.loss.reset();
  settings.losses.clear();
  return evaluate(std::move(prepared), settings).anomalies.value().errors;
}

}  // namespace circlet
