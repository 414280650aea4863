// Streams the lists of a COCO file, which may be far larger than memory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/box.h"
#include "io/byte_source.h"

namespace circlet {

// An element of "images", "annotations" or "categories". Ids are text, as whole numbers are written; empty if absent.
struct CocoEntry {
  enum class List { Images, Annotations, Categories };

  List list = List::Images;
  Index position = 0;  // in its list
  std::string id, image_id, category_id;
  std::string name;  // or the file's
  std::string supercategory;
  double width = 0, height = 0;
  bool is_crowd = false, has_text_id = false;
  std::vector<double> bbox, keypoints;  // NaN for what is no number
  std::vector<std::string> point_names;
  std::optional<Box> outline;  // the bounds of its polygons
};

// Calls `visit` for each, until that returns false. Throws Error at anything but a JSON object with "images".
void for_each_coco_entry(const std::string& path, const ByteSource& utf8,
                         const std::function<bool(const CocoEntry&)>& visit);

// Of the first annotation that has any; else 0.
Index count_coco_keypoints(const std::string& path, const ByteSource& utf8);

}  // namespace circlet
