// Data sets that come split, as train/CLASS, val/CLASS and test/CLASS.
#pragma once

#include <string>

#include "data/files/data_request.h"

namespace circlet {

// The folder whose subfolders are the classes: the part that suits the purpose, with a warning that names it, or
// `folder` itself if it is not split.
std::string folder_of_classes(const std::string& folder, DataPurpose purpose, const Warn& warn = nullptr);

// Such as "train" and "val2017".
bool names_a_part(const std::string& name);
// Likewise for data whose subfolders are never classes: the folder is split if any of them names a part.
std::string part_of_split(const std::string& folder, DataPurpose purpose, const Warn& warn = nullptr);
// The path of the one that suits the purpose. Each of `names` is in the folder, and names a part.
std::string part_among(const std::string& folder, std::span<const std::string> names, DataPurpose purpose,
                       const Warn& warn);

}  // namespace circlet
