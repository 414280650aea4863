// How well scores tell two groups apart, whatever the threshold.
#pragma once

#include <optional>
#include <vector>

namespace circlet {

// The area under the ROC curve: the share of pairs in which the positive has the higher score, with ties counting half.
// Nothing if a group is empty. No score is NaN.
std::optional<double> area_under_roc(std::vector<float> positives, std::vector<float> negatives);

}  // namespace circlet
