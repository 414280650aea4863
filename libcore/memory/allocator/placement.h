// Greedy ways to give intervals their offsets. Sizes are positive and already aligned.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "memory/allocator/allocator.h"

namespace circlet {

using Offsets = std::vector<std::int64_t>;

// Walks through the steps as malloc would, with best fit. O(n log n).
Offsets place_in_time_order(std::span<const Interval> intervals);

// Puts each interval, in the given order, on top of all that share a step with it. With the longest lifetimes first,
// nested lifetimes waste nothing. O(n log n).
Offsets place_on_skyline(std::span<const Interval> intervals, std::span<const int> order);

// For each interval, those that share a step with it.
using Conflicts = std::vector<std::vector<int>>;

// Nothing if more than `most_pairs` pairs conflict.
std::optional<Conflicts> find_conflicts(std::span<const Interval> intervals, std::int64_t most_pairs);

enum class Gap { Lowest, Tightest };

// Puts each interval, in the given order, into a gap between those placed before it. The time follows the number of
// conflicts.
Offsets place_in_gaps(std::span<const Interval> intervals, std::span<const int> order, const Conflicts& conflicts,
                      Gap choice);

}  // namespace circlet
