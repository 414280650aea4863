// The ranges of a file's numbers, and what they tell of its preprocessing.
#pragma once

#include <vector>

#include "data/column.h"
#include "data/input_scaling.h"

namespace circlet {

// One for each channel, over evenly spaced samples of a few million values at most. None without a finite value.
std::vector<ValueRange> measure_raw_ranges(const Column& column, ChannelAxis axis);

ValueRange range_over_all(const std::vector<ValueRange>& ranges);

// Throws if the column is more like what the stored preprocessing gives than like what it took.
void refuse_if_preprocessed(const Column& column, ChannelAxis axis, const DataRecord& record);

}  // namespace circlet
