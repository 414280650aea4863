// From a detector's outputs to the objects that they stand for.
#pragma once

#include <span>
#include <vector>

#include "base/box.h"
#include "select/detector.h"

namespace circlet {

struct FoundObject {
  Box box;  // within the picture
  float score = 0;
  int class_index = 0;
};

// One sample's share of an output.
struct SampleOutput {
  std::span<const float> values;
  Shape shape;
};

// A grid's cell holds an object if it scores above this.
inline constexpr float least_cell_score = 0.5F;

// The best first. A grid gives a box about each group of cells that touch, and then each weaker cell that beats all
// its neighbours. The outputs hold no NaN.
std::vector<FoundObject> decode_objects(const Detector& detector, std::span<const SampleOutput> outputs);

}  // namespace circlet
