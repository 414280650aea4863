// How well an autoencoder's errors tell anomalies, and where to draw the line.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fit/roc.h"

namespace circlet {

class Dataset;

struct AnomalyScores {
  std::vector<float> errors;         // each sample's mean squared one
  std::vector<float> normal, other;  // those of the samples with labels
  std::optional<RocPoint> best;      // if there are both kinds
  std::optional<RocPoint> stored;    // likewise, at the threshold that the model remembers
};

AnomalyScores score_anomalies(std::vector<float> errors, const Dataset& data, std::optional<double> stored_threshold);

// For a model to remember.
struct ErrorThreshold {
  static constexpr double normal_share = 0.99;

  double value = 0;
  bool separates_anomalies = false;  // as well as any does; or else that share of the normal errors lies within it
};

ErrorThreshold choose_threshold(const AnomalyScores& scores);

// For a model whose errors on the same samples have changed: moves the threshold as the errors nearest to it moved.
double moved_threshold(double threshold, std::span<const float> before, std::span<const float> after);

}  // namespace circlet
