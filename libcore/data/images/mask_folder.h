// A folder with images/ and masks/, whose files are paired by stem.
#pragma once

#include <string>
#include <vector>

#include "data/files/data_request.h"
#include "data/files/path_list.h"

namespace circlet {

// It has the two subfolders, or its parts, such as train/ and val/, have them.
bool is_mask_folder(const std::string& folder);

struct MaskPairs {
  PathList pictures, masks;           // one for one
  std::vector<std::string> unpaired;  // a line for each file that is left over
};

// Of the part that suits the purpose, if the folder is split. `warn` may be null.
MaskPairs pair_masks(const std::string& folder, DataPurpose purpose, const Warn& warn);
// All the pictures of that part, whether they have a mask or not.
PathList list_masked_pictures(const std::string& folder, DataPurpose purpose, const Warn& warn);

}  // namespace circlet
