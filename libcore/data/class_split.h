// A validation split that keeps each class's share.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/shape.h"

namespace circlet {

// How many samples each class gives to a `fraction` of them all. Each keeps at least one.
std::vector<Index> class_shares(std::span<const Index> counts, double fraction);

// Calls visit(sample, is_held_out) for the samples in order, holding out a seeded share of each class. Its memory
// grows with the classes only.
void split_by_class(Index samples, Index classes, const std::function<Index(Index)>& class_of, double fraction,
                    std::uint64_t seed, const std::function<void(Index, bool)>& visit);

}  // namespace circlet
