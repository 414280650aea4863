// A head that several signatures share has to be new in all of them.
#pragma once

#include <functional>
#include <vector>

#include "select/entry.h"

namespace circlet {

// Calls edit() for the entry and for each other one that ends in the same head, and lets the constants that it gives
// them share their buffers again. Returns those subgraphs. Throws NoHead if a signature uses that layer otherwise.
std::vector<int> edit_shared_head(Model& model, const Entry& entry, const std::function<void(const Entry&)>& edit);

}  // namespace circlet
