// What an output expects of its labels file.
#pragma once

#include <string_view>
#include <vector>

#include "format/metadata/stored_metadata.h"

namespace circlet {

struct LabelSlot {
  int output = 0;
  Shape shape;
  std::string_view role;
  std::vector<Index> counts;   // of lines that fit, the usual one first; empty if the file does not say
  bool is_lone_score = false;  // which has no axis of classes: its names are those of the values 0 and 1
  bool is_of_detector = false;

  Index classes() const { return counts.empty() ? 0 : counts[0]; }
};

LabelSlot label_slot(const Model& model, const LabelPlace& place);

}  // namespace circlet
