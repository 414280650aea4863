// The ids of a COCO file's pictures that are strings. The samples keep only a number for each.
#pragma once

#include <map>
#include <string>

#include "data/files/data_request.h"

namespace circlet {

// By PictureFacts::id. Reads the list of pictures again. Empty for other data, and for a pipe.
std::map<Index, std::string> text_ids_of(const DataRequest& request);

}  // namespace circlet
