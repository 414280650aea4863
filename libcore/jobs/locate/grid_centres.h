// The objects of a detector that scores the cells of a grid.
#pragma once

#include "jobs/locate/decode_objects.h"

namespace circlet {

// As decode_objects(), in any order. A box has the mean of its cells as its centre, and at most their extent.
std::vector<FoundObject> grid_centres(const Detector& detector, const SampleOutput& grid);

}  // namespace circlet
