// Which pictures and classes a YOLO data set has, from its data.yaml or its folders.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/labelled/label_layout.h"

namespace circlet {

struct YoloSet {
  std::vector<std::filesystem::path> sources;  // folders of pictures, or text files that list them
  std::vector<std::filesystem::path> roots;    // where the paths in those lists start
  std::vector<std::string> names;              // empty if there are none
  Index classes = 0;                           // 0 if unknown
  Index point_numbers = 0;                     // that follow the box in each row of a set of poses
};

// The part that suits the purpose. Throws Error.
YoloSet yolo_set(const LabelLayout& layout, DataPurpose purpose, const Warn& warn);

}  // namespace circlet
