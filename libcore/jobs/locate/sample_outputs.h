// Running a model for a job that looks at each sample's outputs in turn.
#pragma once

#include <functional>

#include "jobs/locate/decode_objects.h"
#include "jobs/session/prepare.h"

namespace circlet {

using OutputsVisitor = std::function<void(Index sample, std::span<const SampleOutput> outputs)>;

// In the data's order, on the caller's thread. Throws, naming the sample, at an output that is not a number.
void for_each_sample(Prepared prepared, const RunSettings& settings, const OutputsVisitor& visit);

}  // namespace circlet
