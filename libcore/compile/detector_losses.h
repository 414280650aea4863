// The objective of each kind of detector, for targets that are lists of objects.
#pragma once

#include "compile/losses.h"
#include "select/detector.h"

namespace circlet {

struct DetectorTargets {
  Index most_objects = 1;                   // in a picture
  bool by_position = false;                 // anchors match at each object's size
  std::optional<kernels::Loss> score_loss;  // the user's
};

// `boxes` and `scores` are what the model gives ahead of any post-processing. A grid and YOLO have one value for both.
Losses add_detector_losses(const Detector& detector, Value boxes, Value scores, const DetectorTargets& targets);

}  // namespace circlet
