// How near a model's keypoints come to their labels.
#pragma once

#include <optional>

#include "base/shape.h"

namespace circlet {

struct PointScores {
  double loss = 0;
  Index points = 0;                     // that count
  std::optional<double> mean_distance;  // over those, as a share of the crop's side
};

struct Prepared;
struct RunSettings;

// For data with keypoints.
PointScores score_points(Prepared prepared, const RunSettings& settings);

}  // namespace circlet
