// What keeps a classifier's new units off its old classes while they train.
#pragma once

#include <vector>

#include "base/shape.h"

namespace circlet {

// Embeddings that stand in for the old classes. With z = features . weights + offsets, a row costs log(1 + sum(exp z))
// if the classes exclude one another, and else sum(log(1 + exp z)).
struct Replay {
  Index rows = 0, width = 0;
  Index units = 0;  // the new ones
  bool are_exclusive = true;
  std::vector<float> features;  // [rows, width]
  std::vector<float> offsets;   // [rows, units]
  std::vector<float> weights;   // [rows]: against 1 for the mean over the samples
};

}  // namespace circlet
