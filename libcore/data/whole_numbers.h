// Which whole numbers an array of targets holds, since that tells labels, masks and measurements apart.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "data/column.h"

namespace circlet {

// How often each number occurs.
using NumberCounts = std::map<std::int64_t, Index>;

// Nothing if the array is empty, has a fraction, or has more than `most` different numbers. Reads no further than that.
std::optional<NumberCounts> count_whole_numbers(const Array& array, Index most);

// Takes out the labels that do not count, and tells whether there were any.
bool drop_ignored(NumberCounts& labels, const IgnoredLabels& ignored);

// Whether labels name their classes, as 10010 and 10020 do: as numbers of classes they would leave most unused.
inline bool are_far_apart(const NumberCounts& labels) { return labels.rbegin()->first >= 2 * std::ssize(labels); }

// Whether they are 255, and perhaps 0.
bool are_black_and_white(const NumberCounts& numbers);

}  // namespace circlet
