// The operators at a detector's end: the layers that predict, and what decodes their results.
#pragma once

#include <vector>

#include "select/entry.h"

namespace circlet {

// Each is a list of operators, in ascending order.
struct DetectorLayers {
  std::vector<int> predictors;  // the last layers on the way to each output
  std::vector<int> decoding;    // all between those and the outputs, such as the layer that weighs YOLO's bins
  std::vector<int> branches;    // the predictors, and all that serves only one of them
};

DetectorLayers find_detector_layers(const Model& model, const Entry& entry);

}  // namespace circlet
