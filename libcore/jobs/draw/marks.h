// Boxes, keypoints and masks on a canvas. A class that has no name goes by its number.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "jobs/draw/canvas.h"
#include "jobs/locate/findings.h"

namespace circlet {

// The first lies on top, and its label has the first choice of a place. A score of 0 is left out.
void draw_objects(std::span<const FoundObject> objects, std::span<const std::string> class_names, Canvas& canvas);
void draw_points(std::span<const FoundPoint> points, Canvas& canvas);
// With a key to its classes, down the left edge. The mask has rows of `columns`.
void draw_mask(std::span<const std::uint16_t> mask, Index columns, std::span<const std::string> class_names,
               Canvas& canvas);

}  // namespace circlet
