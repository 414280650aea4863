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

RocPoint roc_point_at(double threshold, std::span<const float> positives, std::span<const float> negatives) {
  const auto share_above = [&](std::span<const float> scores) {
    const auto count = std::ranges::count_if(scores, [&](float score) { return score > threshold; });
    return static_cast<double>(count) / static_cast<double>(scores.size());
  };
  return {threshold, share_above(positives), share_above(negatives)};
}

// Raising a threshold gains only where it passes a negative, so those are the candidates.
RocPoint best_roc_point(std::vector<float> positives, std::vector<float> negatives) {
  std::ranges::sort(positives);
  std::ranges::sort(negatives);
  double threshold = 0;
  std::ptrdiff_t best = 0, missed = 0;
  for (std::ptrdiff_t passed = 1; passed <= std::ssize(negatives); ++passed) {
    const double score = negatives[passed - 1];
    while (missed < std::ssize(positives) && positives[missed] <= score) ++missed;
    const std::ptrdiff_t merit = passed * std::ssize(positives) - missed * std::ssize(negatives);
    if (merit < best) continue;
    best = merit;
    // At the best place the next score is a positive's.
    threshold = missed < std::ssize(positives) ? (score + positives[missed]) / 2 : score;
  }
  return roc_point_at(threshold, positives, negatives);
}

}  // namespace circlet
