// Giving a keypoint model a last layer for another number of points.
#pragma once

#include <cstdint>

#include "select/entry.h"

namespace circlet {

struct PointsHead {
  Index keypoints = 0;
  Index numbers = 2;            // of a point, as the old head has them too
  Index width = 0, height = 0;  // of the input
};

// Resizes the dense or convolution layer behind the entry's first output. Every point starts in the middle of the
// input. Throws NoHead unless only reshapes and conversions follow that layer.
void replace_points_head(Model& model, const Entry& entry, const PointsHead& head, std::uint64_t seed);

}  // namespace circlet
