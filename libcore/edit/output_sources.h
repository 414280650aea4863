// Follows a tensor back through the operators that only move or convert its elements.
#pragma once

#include <string_view>
#include <vector>

#include "model/model.h"

namespace circlet {

struct OutputSources {
  std::vector<int> computing;  // the operators that compute the elements
  std::vector<int> joining;    // the concatenations on the way
};

OutputSources find_output_sources(const Model& model, const Subgraph& subgraph, int tensor);

// How many elements those of the computing operators give that have this type.
Index elements_from(const Model& model, const Subgraph& subgraph, const OutputSources& sources, std::string_view type);

}  // namespace circlet
