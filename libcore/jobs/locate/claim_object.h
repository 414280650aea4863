// Whether what a detector has found is one of the labelled objects.
#pragma once

#include <vector>

#include "data/files/labelling.h"
#include "jobs/locate/decode_objects.h"

namespace circlet {

// What lies only in a crowd is neither right nor wrong.
enum class Claim { Right, Wrong, InCrowd };

// Call it for the best finding first: a right one takes its object out of `unclaimed`. A grid's finding needs its
// centre in the object, and a box an IoU of 0.5.
Claim claim_object(const FoundObject& found, std::vector<LabelledObject>& unclaimed, bool by_centres);

}  // namespace circlet
