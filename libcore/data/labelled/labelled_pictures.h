// What the readers of COCO, Pascal VOC and YOLO give.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "data/files/labelling.h"
#include "data/files/path_list.h"
#include "data/images/picture_crop.h"
#include "io/records.h"

namespace circlet {

inline Box widened_to(const Box& box, double x, double y) {
  return {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x), std::max(box.bottom, y)};
}

// A picture with its objects or, for keypoints, the crop of one object.
struct SampleRecord {
  Index width = 0, height = 0;  // upright
  Index id = 0, has_id = 0;
  Index picture = 0;  // its number, which rises with the samples
  Index first_object = 0, objects = 0;
  Crop crop;
};

struct ObjectRecord {
  Box box;
  std::int32_t found_class = 0;  // among those of the files
  std::int32_t is_crowd = 0;
};

// A row of target_part::points.
struct Keypoint {
  float x = 0, y = 0, counts = 0;
};

// The classes as the files have them.
struct FoundClasses {
  std::vector<std::string> names;  // numerals where the files have none
  bool has_names = true;
  bool are_listed = true;      // or else only objects bring them up, so that some may be missing
  std::vector<Index> order;    // the positions of `names`, as the data numbers them
  std::vector<Index> ids;      // COCO's
  std::vector<Index> objects;  // how many each has
};

struct LabelledPictures {
  PathList paths;  // one a sample
  Records<SampleRecord> samples;
  Records<ObjectRecord> objects;
  Index pictures = 0, most_objects = 0;
  FoundClasses classes;

  Index keypoints = 0;  // of each sample
  Records<Keypoint> points;
  std::vector<Index> mirrored_points;  // what each becomes in a mirror
};

}  // namespace circlet
