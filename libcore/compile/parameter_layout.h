// Trained weights in the layout that their kernels read fastest.
#pragma once

#include <span>
#include <vector>

#include "compile/lower.h"

namespace circlet {

// Keeps each parameter that is only ever read transposed in that layout, so that it is repacked once, not every step.
void adopt_fast_layouts(Forward& forward);

// A variable's values in the order in which the file stores them.
std::vector<float> in_file_layout(const Parameter& parameter, std::span<const float> values);
void from_file_layout(const Parameter& parameter, std::span<const float> stored, std::span<float> values);

// Of a tensor that trains in part: visit(the run's start in the tensor, its start in the part, its length).
template <class Visit>
void for_each_trained_run(const Shape& shape, const UnitRange& units, Visit visit) {
  const Index unit = dense_strides(shape)[units.axis];
  for (Index run = 0; run < element_count(std::span(shape).first(units.axis)); ++run) {
    visit((run * shape[units.axis] + units.first) * unit, run * units.count * unit, units.count * unit);
  }
}
// Those of a tensor's elements that train.
std::vector<float> trained_elements(std::vector<float> all, const Shape& shape, const std::optional<UnitRange>& units);

}  // namespace circlet
