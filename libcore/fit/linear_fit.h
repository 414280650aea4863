// Logistic and ridge regression, for the first weights of a new head.
#pragma once

#include <span>
#include <vector>

#include "edit/last_layers.h"

namespace circlet {

struct LinearProblem {
  Index features = 0;
  Index units = 0;
  Ending ending = Ending::Softmax;  // picks the loss: cross-entropy, binary cross-entropy or squared error
  bool has_bias = true;
  bool is_quantized = false;          // so no weight may dwarf the others
  std::vector<double> class_weights;  // empty, or one a class
};

struct LinearMap {
  std::vector<float> weights;  // [units, features]
  std::vector<float> bias;     // [units], or empty

  void apply(std::span<const float> features, std::span<float> results) const;
};

// On the squares of standardized weights: scikit-learn's default for a few features. Many, as an embedding has, repeat
// one another, and take more.
inline double weight_penalty(Index features) { return 1 + static_cast<double>(features) / 100; }

// Takes rows one by one, and keeps as many as fit in `bytes`. The others still count in the class means.
class LinearFit {
 public:
  LinearFit(LinearProblem problem, Index bytes);

  void add(std::span<const float> features, std::span<const float> targets);

  // Classes start from their mean features. L-BFGS goes on from there, if its state and enough rows fit.
  LinearMap solve() &&;

 private:
  // Means and scales that standardize the features, or the targets of a regression.
  struct Moments {
    explicit Moments(Index columns) : sums(columns), squares(columns), extremes(columns) {}
    void add(std::span<const float> row);

    std::vector<double> sums, squares;
    std::vector<kernels::Extremes> extremes;
  };
  struct Standard {
    std::vector<float> centres, scales;
    void apply(std::span<float> rows) const;
  };

  Standard standard_of(const Moments& moments) const;
  std::vector<float> first_parameters(const Standard& standard) const;

  LinearProblem problem_;
  Index bytes_;
  Index rows_ = 0;
  Moments of_features_, of_targets_;
  std::vector<float> class_sums_;                    // [units, features]
  std::vector<float> kept_features_, kept_targets_;  // [kept, features] and [kept, units]
};

}  // namespace circlet
