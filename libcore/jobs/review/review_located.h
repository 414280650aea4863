// A review of boxes or of keypoints.
#pragma once

#include "jobs/review/review.h"

namespace circlet {

// By the objects that are missed, and those that are found in error.
Review review_boxes(Prepared prepared, const RunSettings& settings);
// By the mean distance of the points that count.
Review review_points(Prepared prepared, const RunSettings& settings);

}  // namespace circlet
