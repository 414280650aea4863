#include "fit/linear_fit.h"

#include <cmath>
#include <numeric>

#include "fit/lbfgs.h"
#include "kernels/gemm.h"

namespace circlet {
namespace {

constexpr double most_fit_macs = 2e10;  // under a second on one core
constexpr int most_evaluations = 150;
constexpr Index least_rows_a_unit = 2;
// By how much a class's mean is to score above the other classes, in logits.
constexpr double margin_of_means = 4;

Index float_count(Index bytes) { return bytes / Index{sizeof(float)}; }

// Turns a row of results into the loss's gradient with respect to them, and returns the loss.
double loss_of_row(Ending ending, std::span<float> results, std::span<const float> targets) {
  double loss = 0;
  if (ending == Ending::Softmax) {
    const float largest = std::ranges::max(results);
    double sum = 0, mass = 0;
    for (std::size_t unit = 0; unit < results.size(); ++unit) {
      loss -= targets[unit] * (results[unit] - largest);
      mass += targets[unit];
      sum += results[unit] = std::exp(results[unit] - largest);
    }
    for (std::size_t unit = 0; unit < results.size(); ++unit) {
      results[unit] = static_cast<float>(results[unit] * mass / sum) - targets[unit];
    }
    return loss + mass * std::log(sum);
  }
  for (std::size_t unit = 0; unit < results.size(); ++unit) {
    const double result = results[unit], target = targets[unit];
    const bool is_value = ending == Ending::Nothing;
    loss += is_value ? (result - target) * (result - target) / 2
                     : std::max(result, 0.0) - result * target + std::log1p(std::exp(-std::abs(result)));
    results[unit] = static_cast<float>((is_value ? result : 1 / (1 + std::exp(-result))) - target);
  }
  return loss;
}

// The penalized loss on standardized rows. Its parameters are the weights, [units, features], and then the bias.
class Regression {
 public:
  Regression(const LinearProblem& problem, std::span<const float> features, std::span<const float> targets)
      : problem_(problem),
        features_(features),
        targets_(targets),
        rows_(std::ssize(targets) / problem.units),
        forward_{rows_, problem.units,    problem.features, false,
                 true,  problem.features, problem.features, problem.units},
        backward_{problem.units, problem.features, rows_,           true, false,
                  problem.units, problem.features, problem.features},
        results_(targets.size()) {
    kernels::prepare_blas(1);
    scratch_.resize(std::max(kernels::gemm_scratch(forward_), kernels::gemm_scratch(backward_)));
  }

  double evaluate(std::span<const float> point, std::span<float> gradient) {
    const Index units = problem_.units, weights = units * problem_.features;
    kernels::gemm(forward_, features_.data(), point.data(), results_.data(), {.bias = &point[weights]},
                  scratch_.data());
    const std::span<float> of_bias = gradient.subspan(weights);
    std::ranges::fill(of_bias, 0.0F);
    double loss = 0;
    for (Index row = 0; row < rows_; ++row) {
      const std::span results = std::span(results_).subspan(row * units, units);
      const std::span targets = targets_.subspan(row * units, units);
      const double weight = weight_of(targets);
      loss += weight * loss_of_row(problem_.ending, results, targets);
      for (Index unit = 0; unit < units; ++unit) {
        results[unit] *= static_cast<float>(weight);
        if (problem_.has_bias) of_bias[unit] += results[unit];
      }
    }
    kernels::gemm(backward_, results_.data(), features_.data(), gradient.data(), {}, scratch_.data());
    const double penalty = weight_penalty(problem_.features);
    for (Index i = 0; i < weights; ++i) {
      loss += penalty * point[i] * point[i] / 2;
      gradient[i] += static_cast<float>(penalty) * point[i];
    }
    return loss;
  }

 private:
  double weight_of(std::span<const float> targets) const {
    const std::vector<double>& weights = problem_.class_weights;
    if (weights.empty()) return 1;
    if (targets.size() == 1) return std::lerp(weights.front(), weights.back(), static_cast<double>(targets[0]));
    return weights[std::ranges::max_element(targets) - targets.begin()];
  }

  const LinearProblem& problem_;
  std::span<const float> features_, targets_;
  Index rows_;
  kernels::Gemm forward_, backward_;
  std::vector<float> results_, scratch_;
};

}  // namespace

void LinearMap::apply(std::span<const float> features, std::span<float> results) const {
  for (std::size_t unit = 0; unit < results.size(); ++unit) {
    results[unit] = std::inner_product(features.begin(), features.end(), &weights[unit * features.size()],
                                       bias.empty() ? 0.0F : bias[unit]);
  }
}

void LinearFit::Moments::add(std::span<const float> row) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    const float value = row[column];
    sums[column] += value;
    squares[column] += static_cast<double>(value) * value;
    extremes[column].include({value, value});
  }
}

void LinearFit::Standard::apply(std::span<float> rows) const {
  for (std::size_t first = 0; first < rows.size(); first += centres.size()) {
    for (std::size_t column = 0; column < centres.size(); ++column) {
      rows[first + column] = (rows[first + column] - centres[column]) / scales[column];
    }
  }
}

LinearFit::LinearFit(LinearProblem problem, Index bytes)
    : problem_(std::move(problem)),
      bytes_(bytes),
      of_features_(problem_.features),
      of_targets_(problem_.units),
      class_sums_(problem_.ending == Ending::Softmax ? problem_.units * problem_.features : 0) {}

void LinearFit::add(std::span<const float> features, std::span<const float> targets) {
  ++rows_;
  of_features_.add(features);
  of_targets_.add(targets);
  for (Index unit = 0; problem_.ending == Ending::Softmax && unit < problem_.units; ++unit) {
    for (Index i = 0; targets[unit] != 0 && i < problem_.features; ++i) {
      class_sums_[unit * problem_.features + i] += targets[unit] * features[i];
    }
  }
  if (rows_ * (problem_.features + 2 * problem_.units) > float_count(bytes_)) return;
  kept_features_.insert(kept_features_.end(), features.begin(), features.end());
  kept_targets_.insert(kept_targets_.end(), targets.begin(), targets.end());
}

LinearFit::Standard LinearFit::standard_of(const Moments& moments) const {
  Standard standard;
  const auto rows = static_cast<double>(rows_);
  for (std::size_t column = 0; column < moments.sums.size(); ++column) {
    const auto [low, high] = moments.extremes[column];
    const double mean = moments.sums[column] / rows, centre = problem_.has_bias ? mean : 0;
    const double deviation = std::sqrt(std::max(0.0, moments.squares[column] / rows - centre * centre));
    // A feature that is seldom active has a small deviation, and would count for far too much where it is.
    const double reach = std::max(high - centre, centre - low) / 4;
    standard.centres.push_back(static_cast<float>(centre));
    standard.scales.push_back(static_cast<float>(std::max(deviation, reach)));
  }
  const float usual = std::reduce(standard.scales.begin(), standard.scales.end()) / std::ssize(standard.scales);
  for (float& scale : standard.scales) {
    if (scale <= usual * 1e-12F) scale = usual > 0 ? usual : 1;
    if (problem_.is_quantized && &moments == &of_features_) scale = std::max(scale, usual / 2);
  }
  return standard;
}

// With unit variances, the nearest mean m is the one with the highest m . x - m . m / 2.
std::vector<float> LinearFit::first_parameters(const Standard& standard) const {
  const Index units = problem_.units, features = problem_.features;
  std::vector<float> parameters(units * (features + 1));
  if (problem_.ending == Ending::Nothing) return parameters;

  const std::span<float> bias = std::span(parameters).subspan(units * features);
  double squared_lengths = 0;
  for (Index unit = 0; problem_.ending == Ending::Softmax && unit < units; ++unit) {
    const double members = of_targets_.sums[unit];
    if (members <= 0) continue;
    const std::span<float> mean = std::span(parameters).subspan(unit * features, features);
    for (Index i = 0; i < features; ++i) mean[i] = static_cast<float>(class_sums_[unit * features + i] / members);
    standard.apply(mean);
    const double squared_length = std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0);
    bias[unit] = static_cast<float>(-squared_length / 2);
    squared_lengths += squared_length * members / static_cast<double>(rows_);
  }
  // Means that lie closer than the deviations about them say little.
  const auto sharpness = static_cast<float>(std::min(1.0, margin_of_means / squared_lengths));
  for (float& parameter : parameters) parameter *= sharpness;
  for (Index unit = 0; unit < units; ++unit) {
    const double share = (of_targets_.sums[unit] + 0.5) / static_cast<double>(rows_ + 1);
    const double odds = problem_.ending == Ending::Softmax ? share * static_cast<double>(units) : share / (1 - share);
    bias[unit] = problem_.has_bias ? bias[unit] + static_cast<float>(std::log(odds)) : 0;
  }
  return parameters;
}

LinearMap LinearFit::solve() && {
  const Index units = problem_.units, features = problem_.features;
  const Standard of_features = standard_of(of_features_);
  const Standard of_targets = problem_.ending == Ending::Nothing
                                  ? standard_of(of_targets_)
                                  : Standard{std::vector(units, 0.0F), std::vector(units, 1.0F)};
  std::vector<float> parameters = first_parameters(of_features);

  const Index kept = std::ssize(kept_targets_) / units;
  if (kept >= std::min(rows_, least_rows_a_unit * units) &&
      lbfgs_vectors * std::ssize(parameters) <= float_count(bytes_)) {
    of_features.apply(kept_features_);
    of_targets.apply(kept_targets_);
    Regression regression(problem_, kept_features_, kept_targets_);
    const double affordable = most_fit_macs / (2 * static_cast<double>(kept * units * features));
    parameters = minimize(std::bind_front(&Regression::evaluate, &regression), std::move(parameters),
                          static_cast<int>(std::min<double>(affordable, most_evaluations)));
  }

  // Back from standardized numbers.
  LinearMap map{.weights = {parameters.begin(), parameters.end() - units}};
  for (Index unit = 0; unit < units; ++unit) {
    double bias = parameters[units * features + unit] * of_targets.scales[unit] + of_targets.centres[unit];
    for (Index i = 0; i < features; ++i) {
      float& weight = map.weights[unit * features + i];
      weight *= of_targets.scales[unit] / of_features.scales[i];
      bias -= static_cast<double>(weight) * of_features.centres[i];
    }
    if (problem_.has_bias) map.bias.push_back(static_cast<float>(bias));
  }
  return map;
}

}  // namespace circlet
