// A review of what a loss compares: classes, masks and values.
#pragma once

#include "jobs/review/review.h"

namespace circlet {

// The worst samples are those of the output that gives the accuracy or, without one, of the first that gives values.
Review review_scores(Prepared prepared, const RunSettings& settings);

}  // namespace circlet
