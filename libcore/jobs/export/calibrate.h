// Runs a float model on sample data, to learn what values its tensors take.
#pragma once

#include <vector>

#include "jobs/session/prepare.h"
#include "quantize/convert/conversion.h"
#include "quantize/convert/seen_values.h"

namespace circlet {

// The settings' entry, ahead of any post-processing: the least change can reorder detections, which then do not
// compare. The model's operators have passed their checks.
Entry compared_entry(const Model& model, const RunSettings& settings);

// The model lowered for the settings' data, without targets. `stored` may come from before the model was cut.
Prepared on_samples(const Model& model, const RunSettings& settings, const StoredMetadata& stored, const Warn& warn);

// Likewise. Where circlet cannot run an operator, the entry ends at the tensors ahead of it, with a warning.
struct RunnablePart {
  Prepared prepared;
  bool is_whole = true;
};
RunnablePart find_runnable_part(const Model& model, RunSettings settings, const StoredMetadata& stored,
                                const Warn& warn);

// Evens out the channels of the model that was prepared, which goes on computing the same outputs, and prepares it
// again. `kept_float` is by operator, or empty.
Prepared equalize(Model& model, Prepared prepared, const RunSettings& settings, const std::vector<bool>& kept_float,
                  const StageProgress& progress);

// By tensor of the entry's subgraph; empty for a constant, and for what is not computed or holds no real numbers.
std::vector<SeenValues> calibrate(Prepared prepared, const RunSettings& settings, const StageProgress& progress);

}  // namespace circlet
