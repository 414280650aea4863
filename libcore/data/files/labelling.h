// What labelling tools say of a picture, beyond its class.
#pragma once

#include <optional>

#include "base/box.h"
#include "base/shape.h"

namespace circlet {

// Masks are also the first output's targets, as labels. Boxes and keypoints are no output's, and are read as parts.
enum class Labelling { Plain, Boxes, Keypoints, Masks };

struct LabelledObject {
  Box box;
  int class_index = 0;  // among the data's class names, which have no background
  bool is_crowd = false;
};

// The picture file behind a sample.
struct PictureFacts {
  Index width = 0, height = 0;  // upright
  std::optional<Index> id;      // in its COCO file
  Box crop = whole_picture;     // what the model sees of it, which may reach beyond the picture
};

// The parts of a target, by their TargetName. Both move with the picture.
namespace target_part {

// [most objects, 6]: left, top, right, bottom; the class, or -1 in a row that pads; and 1 for a crowd.
inline constexpr const char* objects = "objects";
inline constexpr Index object_numbers = 6;
// [keypoints, 3]: x and y as shares of the crop's side, and 1 if the point counts. One that does not is all zeros.
inline constexpr const char* points = "points";

}  // namespace target_part

}  // namespace circlet
