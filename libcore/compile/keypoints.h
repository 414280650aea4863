// The objective of a model that gives keypoints: x, y and perhaps a third number for each, in its input's pixels.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "compile/objective.h"
#include "data/images/image_layout.h"
#include "model/port.h"

namespace circlet {

// The first output with 2 or 3 numbers for each of a sample's points.
std::optional<int> find_points_output(std::span<const Port> outputs, Index keypoints, Index samples_per_run);
// Throws where there is none.
int require_points_output(std::span<const Port> outputs, Index keypoints, Index samples_per_run);

namespace keypoint_metric {
inline constexpr const char* distance = "point distance";  // as shares of the input's sides
inline constexpr const char* points = "counted points";
}  // namespace keypoint_metric

// A sample's loss is the mean distance of its points that count, rounded off near 0. A square would let the few points
// that are far off, or labelled wrongly, outweigh the rest.
Objective keypoint_objective(Value output, Index keypoints, const ImageLayout& input, Index samples_per_run);

}  // namespace circlet
