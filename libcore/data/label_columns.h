// The columns of a table that are a model's targets.
#pragma once

#include <string>
#include <vector>

#include "data/files/data_request.h"

namespace circlet {

// The names of those that are read for a model with this metadata, in the order of its units. Empty for other data,
// for a table without names, and for one that cannot be read twice.
std::vector<std::string> label_columns_of(const DataRequest& request, const StoredMetadata& stored);

}  // namespace circlet
