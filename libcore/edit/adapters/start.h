// New adapters for the layers that a selection names.
#pragma once

#include "base/diagnostic.h"
#include "edit/adapters/adapters.h"
#include "select/selection.h"

namespace circlet {

// For each selected dense layer that has none, but a decoder's last. A is uniform within 1 / sqrt(inputs) and B is 0,
// so they change nothing yet. Warns of layers that cannot have one.
std::map<std::string, Adapters::Factors> new_adapters(const Model& model, const EntryRequest& request,
                                                      const Selection& selection, Index rank, std::uint64_t seed,
                                                      const Warn& warn);

}  // namespace circlet
