#include "jobs/review/review_scores.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/sample_shapes.h"
#include "edit/data_metadata.h"
#include "jobs/draw/marks.h"
#include "jobs/infer/class_tally.h"
#include "jobs/review/sample_views.h"
#include "jobs/review/worst_samples.h"
#include "jobs/session/add_objective.h"
#include "jobs/session/chosen_losses.h"
#include "jobs/session/class_name.h"
#include "jobs/session/session.h"

namespace circlet {
namespace {

constexpr Index most_value_pairs = 2000, most_listed_answers = 6;

using Scores = std::span<const float>;

struct ComparedScores {
  std::vector<float> predicted, actual;
};

// How the scores of the output that gives the accuracy turn into classes.
class ClassReading {
 public:
  ClassReading(const Workload& workload, const Losses& losses)
      : width_(losses.width), threshold_(losses.threshold), has_several_labels_(losses.classes == 0 && width_ > 1) {
    const Shape sample = sample_shape(workload.entry.outputs[losses.accuracy_output].shape, workload.samples_per_run());
    const std::optional<ImageLayout> pixels = pixels_of(workload, sample);
    if (pixels && pixels->height * pixels->width > 1 &&
        (pixels->channels == 1 || (!has_several_labels_ && pixels->channels == width_))) {
      mask_columns_ = pixels->width;
      width_ = pixels->channels;
    }
    is_one_row_ = element_count(sample) == width_;
    if (losses.accuracy_output == 0) names_ = workload.data->class_names();
  }

  bool is_mask() const { return mask_columns_ > 0; }
  bool is_one_row() const { return is_one_row_; }

  // Of one row: how far its surest wrong score is ahead. Nothing if it is right.
  std::optional<double> wrong_lead(Scores predicted, Scores actual) const {
    if (width_ > 1 && !has_several_labels_) {
      const Index said = class_in(predicted, threshold_), right = class_in(actual, 0.5F);
      if (actual[0] == kernels::ignored_target || said == right) return std::nullopt;
      return predicted[said] - predicted[right];
    }
    double lead = -1;
    for (Index label = 0; label < width_; ++label) {
      if (actual[label] == kernels::ignored_target || (predicted[label] > threshold_) == (actual[label] > 0.5F))
        continue;
      lead = std::max<double>(lead, std::abs(predicted[label] - threshold_));
    }
    return lead < 0 ? std::nullopt : std::optional(lead);
  }

  // Of the pixels that count.
  double wrong_share(Scores predicted, Scores actual) const {
    double wrong = 0, counted = 0;
    for (Index at = 0; at < std::ssize(actual); at += width_) {
      if (actual[at] == kernels::ignored_target) continue;
      ++counted;
      wrong += class_in(predicted.subspan(at), threshold_) != class_in(actual.subspan(at), 0.5F) ? 1 : 0;
    }
    return wrong / std::max(counted, 1.0);
  }

  ReviewedSample view_of_row(const SampleViews& views, Index sample, const ComparedScores& scores) const {
    ReviewedSample view = views.plain(sample);
    view.actual = names_in(scores.actual, 0.5F);
    view.predicted = names_in(scores.predicted, threshold_);
    return view;
  }

  ReviewedSample view_of_mask(const SampleViews& views, Index sample, const ComparedScores& scores) const {
    ReviewedSample view = views.marked(
        sample, [&](Canvas& canvas) { draw_mask(mask_of(scores.actual, 0.5F), mask_columns_, names_, canvas); },
        [&](Canvas& canvas) { draw_mask(mask_of(scores.predicted, threshold_), mask_columns_, names_, canvas); });
    view.fault = fmt::format("{:.1f}% of the pixels are wrong", 100 * wrong_share(scores.predicted, scores.actual));
    return view;
  }

 private:
  // Of the first row.
  Index class_in(Scores scores, float threshold) const {
    if (width_ == 1) return scores[0] > threshold ? 1 : 0;
    return std::max_element(scores.begin(), scores.begin() + width_) - scores.begin();
  }

  std::vector<std::uint16_t> mask_of(Scores scores, float threshold) const {
    std::vector<std::uint16_t> mask(std::ssize(scores) / width_);
    for (Index pixel = 0; pixel < std::ssize(mask); ++pixel)
      mask[pixel] = static_cast<std::uint16_t>(class_in(scores.subspan(pixel * width_), threshold));
    return mask;
  }

  std::string names_in(Scores row, float threshold) const {
    const auto name = [&](Index index) { return name_or_number(names_, index); };
    if (!has_several_labels_) return name(class_in(row, threshold));
    std::vector<std::string> present;
    for (Index label = 0; label < width_ && std::ssize(present) <= most_listed_answers; ++label) {
      if (row[label] > threshold) present.push_back(std::ssize(present) < most_listed_answers ? name(label) : "...");
    }
    return present.empty() ? "none" : fmt::to_string(fmt::join(present, ", "));
  }

  Index width_;
  float threshold_;
  bool has_several_labels_;
  bool is_one_row_ = false;
  Index mask_columns_ = 0;
  std::vector<std::string> names_;
};

std::string values_in_words(Scores values) {
  const Scores shown = values.first(std::min<Index>(std::ssize(values), most_listed_answers));
  return fmt::format("{:.6g}{}", fmt::join(shown, ", "), shown.size() < values.size() ? ", ..." : "");
}

// With room for every `stride`th sample.
std::vector<ValuePairs> empty_value_pairs(const Workload& workload, int output, Index stride) {
  if (output < 0) return {};
  const Index count = element_count(sample_shape(workload.entry.outputs[output].shape, workload.samples_per_run()));
  const std::vector<std::string> names =
      read_stored_metadata(workload.model, workload.entry, ignore_warning).record.label_columns;
  std::vector<ValuePairs> values(std::min(count, most_listed_answers));
  for (Index at = 0; at < std::ssize(values); ++at) {
    if (count > 1) values[at].name = fmt::format("value {} of {}", at, count);
    if (output == 0 && std::ssize(names) == count) values[at].name = names[at];
    values[at].actual.resize((workload.data->size() - 1) / stride + 1);
    values[at].predicted = values[at].actual;
  }
  return values;
}

class ScoreReviewer : public OutputSink {
 public:
  ScoreReviewer(const Workload& workload, const Losses& losses)
      : views_(workload),
        values_output_(losses.values_output),
        stride_((workload.data->size() - 1) / most_value_pairs + 1),
        classes_(losses.has_accuracy() ? std::make_unique<const ClassReading>(workload, losses) : nullptr),
        kind_(!classes_             ? Review::Values
              : classes_->is_mask() ? Review::Masks
                                    : Review::Classes),
        values_(empty_value_pairs(workload, values_output_, stride_)),
        worst_(kind_ == Review::Masks ? most_marked_views : most_plain_views) {}

  void begin_at(Index sample) { first_sample_ = sample; }

  void write(int /*output*/, Index /*run*/, std::span<const float> /*values*/) const override {}
  void write(int /*output*/, Index /*run*/, std::span<const Index> /*values*/) const override {}
  void compare(int output, Index place, Scores predicted, Scores actual) const override {
    const Index sample = first_sample_ + place;
    if (output == values_output_ && sample % stride_ == 0) {
      for (std::size_t at = 0; at < values_.size(); ++at) {
        values_[at].actual[sample / stride_] = actual[at];
        values_[at].predicted[sample / stride_] = predicted[at];
      }
    }
    if (output == values_output_ && classes_) return;
    if (const std::optional<double> badness = badness_of(predicted, actual)) {
      worst_.offer(sample, *badness, [&] {
        return ComparedScores{{predicted.begin(), predicted.end()}, {actual.begin(), actual.end()}};
      });
    }
  }

  Review finish() && {
    Review review{.kind = kind_, .values = std::move(values_)};
    for (const auto& kept : worst_.all()) review.worst.push_back(view_of(kept.sample, kept.details));
    return review;
  }

 private:
  std::optional<double> badness_of(Scores predicted, Scores actual) const {
    if (kind_ == Review::Masks) return classes_->wrong_share(predicted, actual);
    if (classes_) return classes_->is_one_row() ? classes_->wrong_lead(predicted, actual) : std::nullopt;
    double error = 0;
    for (std::size_t at = 0; at < actual.size(); ++at) error += std::abs(predicted[at] - actual[at]);
    return error;
  }

  ReviewedSample view_of(Index sample, const ComparedScores& scores) const {
    if (kind_ == Review::Masks) return classes_->view_of_mask(views_, sample, scores);
    if (classes_) return classes_->view_of_row(views_, sample, scores);
    ReviewedSample view = views_.plain(sample);
    view.actual = values_in_words(scores.actual);
    view.predicted = values_in_words(scores.predicted);
    return view;
  }

  SampleViews views_;
  int values_output_;
  Index stride_;
  std::unique_ptr<const ClassReading> classes_;
  Review::Kind kind_;
  Index first_sample_ = 0;
  mutable std::vector<ValuePairs> values_;  // a thread writes only its own samples
  mutable WorstSamples<ComparedScores> worst_;
};

}  // namespace

Review review_scores(Prepared prepared, const RunSettings& settings) {
  const std::shared_ptr<const Dataset> data = prepared.data;
  LossOptions options = chosen_losses(settings, prepared.entry.outputs);
  options.reports_classes = true;
  const Losses losses = add_objective(prepared, options);
  ScoreReviewer reviewer(prepared, losses);
  Session session(compile(std::move(prepared), settings, inference_batch(*data)));
  session.infer({*data}, &reviewer, {.before = [&](const DataBatch& batch) { reviewer.begin_at(batch.first()); }});
  return std::move(reviewer).finish();
}

}  // namespace circlet
