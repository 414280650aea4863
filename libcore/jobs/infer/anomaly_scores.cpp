#include "jobs/infer/anomaly_scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/dataset.h"

namespace circlet {

AnomalyScores score_anomalies(std::vector<float> errors, const Dataset& data, std::optional<double> stored_threshold) {
  AnomalyScores scores{std::move(errors)};
  for (Index sample = 0; sample < data.size(); ++sample) {
    if (const std::optional<bool> is_anomaly = data.is_anomaly(sample))
      (*is_anomaly ? scores.other : scores.normal).push_back(scores.errors[sample]);
  }
  if (scores.normal.empty() || scores.other.empty()) return scores;
  scores.best = best_roc_point(scores.other, scores.normal);
  if (stored_threshold) scores.stored = roc_point_at(*stored_threshold, scores.other, scores.normal);
  return scores;
}

ErrorThreshold choose_threshold(const AnomalyScores& scores) {
  if (scores.best && scores.best->true_positive_rate > scores.best->false_positive_rate)
    return {scores.best->threshold, true};
  std::vector<float> errors = scores.normal.empty() ? scores.errors : scores.normal;
  const auto within = static_cast<Index>(std::ceil(ErrorThreshold::normal_share * static_cast<double>(errors.size())));
  std::ranges::nth_element(errors, errors.begin() + within - 1);
  return {errors[within - 1], false};
}

double moved_threshold(double threshold, std::span<const float> before, std::span<const float> after) {
  constexpr Index least_samples = 8, one_in = 20;
  std::vector<Index> samples(before.size());
  std::iota(samples.begin(), samples.end(), 0);
  std::ranges::stable_sort(samples, {}, [&](Index sample) { return std::abs(before[sample] - threshold); });
  samples.resize(std::min(std::ssize(samples), std::max(least_samples, std::ssize(samples) / one_in)));
  // The median, since an anomaly that saturates a quantized input moves far more than the rest.
  const auto change = [&](Index sample) { return static_cast<double>(after[sample]) - before[sample]; };
  std::ranges::sort(samples, {}, change);
  return std::max(0.0, threshold + change(samples[samples.size() / 2]));
}

}  // namespace circlet
