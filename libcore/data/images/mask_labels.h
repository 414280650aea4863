// From mask files to an array of labels.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/files/array.h"
#include "data/images/image_layout.h"
#include "data/images/mask_folder.h"

namespace circlet {

// The classes that occur in the masks that can be read. 0 and 255 alone are 0 and 1.
std::set<int> classes_in_masks(const PathList& masks, std::optional<Index> ignored);

struct MaskLabels {
  Array labels;                     // INT16, and -1 where ignored; yet to get a name and a shape
  std::vector<std::string> faults;  // a line for each bad mask; then there are no labels
};

// At the size of `output`, whose channels are the classes; one channel is two. Without `ignored`, 255 is.
MaskLabels read_mask_labels(const MaskPairs& pairs, const ImageLayout& output, std::optional<Index> ignored,
                            int threads);

}  // namespace circlet
