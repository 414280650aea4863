// How well scores tell two groups apart, at one threshold or over all.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace circlet {

// The area under the ROC curve: the share of pairs in which the positive has the higher score, with ties counting half.
// Nothing if a group is empty. No score is NaN.
std::optional<double> area_under_roc(std::vector<float> positives, std::vector<float> negatives);

// The shares of the positives and of the negatives that lie above a threshold.
struct RocPoint {
  double threshold = 0;
  double true_positive_rate = 0, false_positive_rate = 0;
};

// Neither group is empty.
RocPoint roc_point_at(double threshold, std::span<const float> positives, std::span<const float> negatives);
// Where the first rate most exceeds the second, halfway between two scores; of equals, the highest.
RocPoint best_roc_point(std::vector<float> positives, std::vector<float> negatives);

}  // namespace circlet
