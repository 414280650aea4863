// Data sets that come split, as train/CLASS, val/CLASS and test/CLASS.
#pragma once

#include <string>

#include "data/files/data_request.h"

namespace circlet {

// The folder whose subfolders are the classes: the part that suits the purpose, with a warning that names it, or
// `folder` itself if it is not split.
std::string folder_of_classes(const std::string& folder, DataPurpose purpose, const Warn& warn = nullptr);

}  // namespace circlet
