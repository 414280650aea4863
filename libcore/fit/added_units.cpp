#include "fit/added_units.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fit/lbfgs.h"
#include "fit/stand_ins.h"

namespace circlet {
namespace {

constexpr Index most_stand_ins = 2048, least_rows_of_fit = 16;
constexpr double most_macs_of_stand_ins = 1e9, most_macs_of_added_fit = 3e9;
// A class of fewer samples weighs as if it had this many, or the penalty would leave it no chance against the old.
constexpr float least_class_weight = 20;

// Turns scores into their softmax, and returns the logarithm of the sum of their exponentials.
float normalize_scores(std::span<float> scores) {
  const float largest = std::ranges::max(scores);
  float sum = 0;
  for (float& score : scores) sum += score = std::exp(score - largest);
  for (float& score : scores) score /= sum;
  return largest + std::log(sum);
}

// Turns the new units' scores, less the old units' as one rival, into probabilities. Returns the cost of Replay.
float cost_of_scores(std::span<float> scores, bool are_exclusive) {
  const auto softplus = [](float z) { return std::max(z, 0.0F) + std::log1p(std::exp(-std::abs(z))); };
  float cost = 0;
  if (are_exclusive) {
    const float together = normalize_scores(scores);
    cost = softplus(together);
    for (float& score : scores) score *= std::exp(together - cost);
    return cost;
  }
  for (float& score : scores) {
    const float own = softplus(score);
    cost += own;
    score = std::exp(score - own);
  }
  return cost;
}

// Logistic regression from a first map. Its parameters are the changes to that, for standardized features.
class AddedRegression {
 public:
  struct Rows {
    std::span<const float> features, targets, weights, rivals;
  };

  AddedRegression(const Rows& rows, const LinearMap& first, bool are_exclusive)
      : rows_(rows),
        first_(first),
        are_exclusive_(are_exclusive),
        count_(std::ssize(rows.weights)),
        units_(std::ssize(first.bias)),
        width_(std::ssize(first.weights) / units_),
        centres_(width_),
        scales_(width_) {
    const auto count = static_cast<float>(count_);
    std::vector<float> reaches(width_);
    for (Index i = 0; i < count_ * width_; ++i) centres_[i % width_] += rows.features[i] / count;
    for (Index i = 0; i < count_ * width_; ++i) {
      const float distance = std::abs(rows.features[i] - centres_[i % width_]);
      scales_[i % width_] += distance * distance / count;
      reaches[i % width_] = std::max(reaches[i % width_], distance);
    }
    // A feature that is seldom active here may be common in the old classes.
    for (Index i = 0; i < width_; ++i) scales_[i] = std::max(std::sqrt(scales_[i]), reaches[i] / 4);
    const float usual = std::reduce(scales_.begin(), scales_.end()) / static_cast<float>(width_);
    for (float& scale : scales_) scale = usual > 0 ? std::max(scale, usual / 2) : 1;
  }

  LinearMap map_at(std::span<const float> point) const {
    LinearMap map = first_;
    for (Index unit = 0; unit < units_; ++unit) {
      double bias = point[units_ * width_ + unit];
      for (Index i = 0; i < width_; ++i) {
        const float change = point[unit * width_ + i] / scales_[i];
        map.weights[unit * width_ + i] += change;
        bias -= static_cast<double>(change) * centres_[i];
      }
      map.bias[unit] += static_cast<float>(bias);
    }
    return map;
  }

  // The row's cost, and the new units' probabilities.
  float judge(const LinearMap& map, Index row, std::span<float> scores, float& wanted) const {
    map.apply(rows_.features.subspan(row * width_, width_), scores);
    for (float& score : scores) score -= rows_.rivals[row];
    wanted = std::inner_product(scores.begin(), scores.end(), &rows_.targets[row * units_], 0.0F);
    return cost_of_scores(scores, are_exclusive_);
  }

  double evaluate(std::span<const float> point, std::span<float> gradient) const {
    const LinearMap map = map_at(point);
    std::ranges::fill(gradient, 0.0F);
    const std::span<float> of_bias = gradient.last(units_);
    std::vector<float> scores(units_);
    double loss = 0;
    for (Index row = 0; row < count_; ++row) {
      float wanted = 0;
      const float cost = judge(map, row, scores, wanted);
      loss += rows_.weights[row] * (cost - wanted);
      const float* features = &rows_.features[row * width_];
      for (Index unit = 0; unit < units_; ++unit) {
        const float slope = rows_.weights[row] * (scores[unit] - rows_.targets[row * units_ + unit]);
        float* of_unit = &gradient[unit * width_];
        of_bias[unit] += slope;
        for (Index i = 0; i < width_; ++i) of_unit[i] += slope * features[i];
      }
    }
    const auto penalty = static_cast<float>(weight_penalty(width_));
    for (Index i = 0; i < units_ * width_; ++i) {
      gradient[i] =
          (gradient[i] - of_bias[i / width_] * centres_[i % width_]) / scales_[i % width_] + penalty * point[i];
      loss += penalty * point[i] * point[i] / 2;
    }
    return loss;
  }

 private:
  Rows rows_;
  const LinearMap& first_;
  bool are_exclusive_;
  Index count_, units_, width_;
  std::vector<float> centres_, scales_;
};

}  // namespace

AddedUnitsFit::AddedUnitsFit(LinearMap old_head, ClassMeans old_means, Replay replay, Index bytes)
    : old_head_(std::move(old_head)),
      old_means_(std::move(old_means)),
      replay_(std::move(replay)),
      old_units_(std::ssize(old_head_.bias)),
      most_rows_(std::max(least_rows_of_fit, bytes / 2 / Index{sizeof(float)} / (replay_.width + replay_.units))) {}

void AddedUnitsFit::add(std::span<const float> features, std::span<const float> targets) {
  if (std::ranges::min(targets) < 0) return;  // an ignored label
  sums_.add(features, targets);
  if (rows() == most_rows_) return;
  const auto peak = std::ranges::max_element(targets);
  has_rows_of_several_ = has_rows_of_several_ || std::abs(std::reduce(targets.begin(), targets.end()) - 1) > 0.5F;
  labels_.push_back(*peak >= 0.5F ? peak - targets.begin() : -1);
  features_.insert(features_.end(), features.begin(), features.end());
  targets_.insert(targets_.end(), targets.begin() + old_units_, targets.end());
  weights_.push_back(1);
}

std::span<const float> AddedUnitsFit::row_at(Index row) const {
  return std::span(features_).subspan(row * replay_.width, replay_.width);
}

// What is stored comes from the data that the old units learned.
ClassMeans AddedUnitsFit::all_means() const {
  ClassMeans all = sums_.means();
  all.spread.resize(replay_.width);
  if (old_means_.means.empty()) return all;
  all.spread = old_means_.spread;
  for (const auto& [number, mean] : old_means_.means) all.means[number] = mean;
  return all;
}

std::vector<float> AddedUnitsFit::old_scores_of(Index row) const {
  std::vector<float> scores(old_units_);
  old_head_.apply(row_at(row), scores);
  return scores;
}

// A new unit starts as the old ones that its samples are taken for, since those are what it has to outscore.
LinearMap AddedUnitsFit::first_map(Index samples) const {
  const Index width = replay_.width;
  LinearMap map{std::vector<float>(replay_.units * width), std::vector<float>(replay_.units)};
  for (Index unit = 0; replay_.are_exclusive && unit < replay_.units; ++unit) {
    std::vector<float> shares(old_units_);
    const auto members = static_cast<float>(std::ranges::count(labels_, old_units_ + unit));
    for (Index row = 0; row < samples; ++row) {
      if (labels_[row] != old_units_ + unit) continue;
      std::vector<float> scores = old_scores_of(row);
      normalize_scores(scores);
      for (Index old = 0; old < old_units_; ++old) shares[old] += scores[old] / members;
    }
    for (Index old = 0; old < old_units_; ++old) {
      map.bias[unit] += shares[old] * old_head_.bias[old];
      for (Index i = 0; i < width; ++i)
        map.weights[unit * width + i] += shares[old] * old_head_.weights[old * width + i];
    }
  }
  return map;
}

// The stand-ins that cost most are those that training could get wrong.
void AddedUnitsFit::keep_for_replay(Index samples, std::span<const float> costs, std::span<const float> rivals,
                                    const LinearMap& map) {
  std::vector<Index> order(rows() - samples);
  std::iota(order.begin(), order.end(), samples);
  std::ranges::stable_sort(order, std::greater{}, [&](Index row) { return costs[row] * weights_[row]; });
  order.resize(std::min(std::ssize(order), replay_.rows));
  for (const Index row : order) {
    std::ranges::copy(row_at(row), std::back_inserter(replay_.features));
    for (const float bias : map.bias) replay_.offsets.push_back(bias - rivals[row]);
    replay_.weights.push_back(weights_[row] / (weights_[0] * static_cast<float>(samples)));
  }
}

AddedUnits AddedUnitsFit::solve(std::uint64_t seed) && {
  const Index samples = rows(), units = replay_.units, width = replay_.width;
  const auto new_samples = static_cast<float>(std::reduce(targets_.begin(), targets_.end()));
  if (new_samples < 0.5F) fail(Code::BadData, "the data has no sample of a new class to train on");
  AddedUnits added{.means = all_means()};
  const float of_class = new_samples / static_cast<float>(units), class_weight = std::max(of_class, least_class_weight);
  std::ranges::fill(weights_, class_weight / of_class);

  // Where a sample may have several labels, an old class's may well have the new one.
  if (replay_.are_exclusive || !has_rows_of_several_) {
    const auto affordable = static_cast<Index>(most_macs_of_stand_ins / static_cast<double>(old_units_ * width));
    const Index count = std::max(least_rows_of_fit, std::min({most_stand_ins, most_rows_, affordable}));
    const StandIns drawn = draw_stand_ins({old_head_, added.means, features_, labels_}, count, seed);
    features_.insert(features_.end(), drawn.features.begin(), drawn.features.end());
    for (const float weight : drawn.weights) weights_.push_back(weight * class_weight);
    targets_.resize(rows() * units);
  }
  std::vector<float> rivals(rows());
  for (Index row = 0; replay_.are_exclusive && row < rows(); ++row) {
    std::vector<float> scores = old_scores_of(row);
    rivals[row] = normalize_scores(scores);
  }

  const LinearMap first = first_map(samples);
  const AddedRegression regression({features_, targets_, weights_, rivals}, first, replay_.are_exclusive);
  const double evaluations =
      std::clamp(most_macs_of_added_fit / static_cast<double>(2 * rows() * units * width), 20.0, 60.0);
  added.map = regression.map_at(minimize(std::bind_front(&AddedRegression::evaluate, &regression),
                                         std::vector<float>(units * (width + 1)), static_cast<int>(evaluations)));

  std::vector<float> costs(rows()), scores(units);
  for (Index row = 0; row < rows(); ++row) {
    float wanted = 0;
    costs[row] = regression.judge(added.map, row, scores, wanted);
    if (row >= samples) continue;
    added.map.apply(row_at(row), scores);
    added.results.include(kernels::extremes_of(units, scores.data()));
  }
  keep_for_replay(samples, costs, rivals, added.map);
  added.replay = std::move(replay_);
  return added;
}

}  // namespace circlet
