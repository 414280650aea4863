#include "fit/roc.h"

#include <algorithm>
#include <cstddef>

namespace circlet {

std::optional<double> area_under_roc(std::vector<float> positives, std::vector<float> negatives) {
  if (positives.empty() || negatives.empty()) return std::nullopt;
  std::ranges::sort(positives);
  std::ranges::sort(negatives);
  double half_wins = 0;
  std::size_t below = 0, not_above = 0;
  for (const float score : positives) {
    while (below < negatives.size() && negatives[below] < score) ++below;
    while (not_above < negatives.size() && negatives[not_above] <= score) ++not_above;
    half_wins += static_cast<double>(below + not_above);
  }
  return half_wins / 2 / static_cast<double>(positives.size()) / static_cast<double>(negatives.size());
}

}  // namespace circlet
