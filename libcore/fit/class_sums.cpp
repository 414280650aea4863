#include "fit/class_sums.h"

#include <algorithm>
#include <cmath>

namespace circlet {

void ClassSums::add(std::span<const float> features, std::span<const float> targets) {
  classes_ = std::max<Index>(std::ssize(targets), 2);
  if (targets.size() == 1 && targets[0] >= 0) return add_to(targets[0] >= 0.5F ? 1 : 0, features);
  for (Index unit = 0; unit < std::ssize(targets); ++unit) {
    if (targets[unit] >= 0.5F) add_to(unit, features);
  }
}

void ClassSums::add_to(Index number, std::span<const float> features) {
  Sum& sum = sums_[number];
  sum.features.resize(features.size());
  squares_.resize(features.size());
  ++sum.rows;
  for (std::size_t i = 0; i < features.size(); ++i) {
    sum.features[i] += features[i];
    squares_[i] += static_cast<double>(features[i]) * features[i];
  }
}

ClassMeans ClassSums::means() const {
  ClassMeans result{classes_};
  std::vector<double> about_means = squares_;
  Index freedom = 0;
  for (const auto& [number, sum] : sums_) {
    std::vector<float>& mean = result.means[number];
    mean.resize(squares_.size());
    for (std::size_t i = 0; i < mean.size(); ++i) {
      const double exact = sum.features[i] / static_cast<double>(sum.rows);
      mean[i] = static_cast<float>(exact);
      about_means[i] -= exact * sum.features[i];
    }
    freedom += sum.rows - 1;
  }
  for (const double sum : about_means) {
    const double variance = std::max(sum, 0.0) / static_cast<double>(std::max<Index>(freedom, 1));
    result.spread.push_back(static_cast<float>(std::sqrt(variance)));
  }
  return result;
}

}  // namespace circlet
