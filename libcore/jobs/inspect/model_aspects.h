// The parts of a model as named texts, so that one loop can compare any of them. Bulk data stands as a checksum.
#pragma once

#include <map>
#include <string>

#include "model/model.h"

namespace circlet {

using Aspects = std::map<std::string, std::string>;

// Its description, signatures, metadata and appended files.
Aspects aspects_of(const Model& model);
Aspects aspects_of(const Subgraph& graph);
Aspects aspects_of(const Model& model, const Operator& op);
// With its data only where that holds no plain numbers.
Aspects aspects_of(const Model& model, const Tensor& tensor);

}  // namespace circlet
