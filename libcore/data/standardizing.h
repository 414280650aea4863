// Preprocessing that gives each column of the data a mean of 0 and a deviation of 1.
#pragma once

#include <optional>

#include "data/dataset.h"

namespace circlet {

// Of the data's samples for this input, which is its only one of real numbers. A constant column is only centred. With
// `room`, the mean goes to its middle, and three deviations to each end. Throws at a value that is not finite.
Preprocessing standardizing_of(const Dataset& data, const Port& input, std::optional<ValueRange> room);

}  // namespace circlet
