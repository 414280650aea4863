#include "fit/stand_ins.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace circlet {
namespace {

constexpr Index most_rows_a_class = 64;
// Guesses lie close to the new samples. If a thousand classes each weighed in full, no new one would ever win.
constexpr float most_guessed_classes = 16;
constexpr float least_kept_share = 0.3F;  // of a sample, when it is blurred
constexpr float guessed_margin = 2;       // in logits

// From the engine's own bits, since the standard's distributions differ between libraries.
class StandInDraws {
 public:
  StandInDraws(const StandInSources& sources, std::uint64_t seed)
      : sources_(sources),
        units_(std::ssize(sources.old_head.bias)),
        features_(std::ssize(sources.old_head.weights) / units_),
        mean_weights_(features_),
        random_(seed) {
    for (Index i = 0; i < units_ * features_; ++i) {
      mean_weights_[i % features_] += sources.old_head.weights[i] / static_cast<float>(units_);
    }
  }

  // The old classes, with those first that the old head finds likest the samples.
  std::vector<Index> classes_by_likeness() const {
    std::vector<float> sum(features_), scores(units_);
    for (Index i = 0; i < std::ssize(sources_.samples); ++i) {
      sum[i % features_] += sources_.samples[i] / static_cast<float>(sources_.labels.size());
    }
    sources_.old_head.apply(sum, scores);
    std::vector<Index> classes(units_);
    std::iota(classes.begin(), classes.end(), 0);
    std::ranges::stable_sort(classes, std::greater{}, [&](Index unit) { return scores[unit]; });
    return classes;
  }

  // The stored spread has each feature on its own. How they vary together is borrowed from a sample.
  void draw_about(std::span<const float> mean, std::span<float> row) {
    const Index lender = below(std::ssize(sources_.labels)), label = sources_.labels[lender];
    const float sign = below(2) == 0 ? 1 : -1;
    const std::span<const float> sample = sample_at(lender),
                                 own_mean = label < 0 ? sample : sources_.classes.means.at(label);
    for (Index i = 0; i < features_; ++i) {
      const float noise = (2 * share() - 1) * std::sqrt(3.0F);  // of deviation 1
      row[i] = mean[i] + sign * (sample[i] - own_mean[i]) + noise * sources_.classes.spread[i];
    }
  }

  // A sample, mixed with a shuffle of its own features.
  void draw_blurred(std::span<float> row) {
    const std::span<const float> sample = sample_at(below(std::ssize(sources_.labels)));
    const float kept = std::lerp(least_kept_share, 1.0F, share());
    for (Index i = 0; i < features_; ++i) row[i] = std::lerp(sample[below(features_)], sample[i], kept);
  }

  // Along the class's own weights, until it leads each class that this way leaves behind.
  void push_into(Index unit, std::span<float> row) const {
    const LinearMap& head = sources_.old_head;
    std::vector<float> way(features_);
    for (Index i = 0; i < features_; ++i) way[i] = head.weights[unit * features_ + i] - mean_weights_[i];
    std::vector<float> scores(units_), gains(units_);
    head.apply(row, scores);
    head.apply(way, gains);
    const float least_lead = std::inner_product(way.begin(), way.end(), way.begin(), 0.0F) / 10;
    float distance = 0;
    for (Index other = 0; other < units_; ++other) {
      const float lead = (gains[unit] - head.bias[unit]) - (gains[other] - head.bias[other]);
      if (lead > least_lead) distance = std::max(distance, (scores[other] - scores[unit] + guessed_margin) / lead);
    }
    for (Index i = 0; i < features_; ++i) row[i] += distance * way[i];
  }

 private:
  Index below(Index count) { return static_cast<Index>(random_() % static_cast<std::uint64_t>(count)); }
  float share() { return static_cast<float>(random_() >> 40) * 0x1p-24F; }
  std::span<const float> sample_at(Index row) const { return sources_.samples.subspan(row * features_, features_); }

  const StandInSources& sources_;
  Index units_, features_;
  std::vector<float> mean_weights_;
  std::mt19937_64 random_;
};

}  // namespace

StandIns draw_stand_ins(const StandInSources& sources, Index most_rows, std::uint64_t seed) {
  StandInDraws draws(sources, seed);
  std::vector<Index> classes = draws.classes_by_likeness();
  classes.resize(std::min(std::ssize(classes), most_rows));
  const Index each = std::min(most_rows_a_class, most_rows / std::ssize(classes));
  const Index features = std::ssize(sources.classes.spread);
  const auto& means = sources.classes.means;
  const auto guessed = std::ranges::count_if(classes, [&](Index unit) { return !means.contains(unit); });
  const float guess_weight = most_guessed_classes / std::max(most_guessed_classes, static_cast<float>(guessed));

  StandIns rows{std::vector<float>(classes.size() * each * features), std::vector<float>(classes.size() * each)};
  for (Index number = 0; number < std::ssize(rows.weights); ++number) {
    const Index unit = classes[number / each];
    const std::span<float> row = std::span(rows.features).subspan(number * features, features);
    const auto mean = means.find(unit);
    rows.weights[number] = (mean != means.end() ? 1 : guess_weight) / static_cast<float>(each);
    if (mean != means.end()) {
      draws.draw_about(mean->second, row);
    } else {
      draws.draw_blurred(row);
      draws.push_into(unit, row);
    }
  }
  return rows;
}

}  // namespace circlet
