// Recovery: tunes a quantized model toward the outputs of the float one, and keeps the closer of the two.
#pragma once

#include <optional>
#include <string>

#include "jobs/session/prepare.h"
#include "quantize/convert/conversion.h"

namespace circlet {

struct Recovery {
  // Of the two models as they are written, on the samples that were held out: the mean over the outputs of the
  // divergence of scores, or of the relative squared error of other values.
  struct Errors {
    double plain = 0, tuned = 0;
  };

  std::optional<Errors> errors;  // nothing if the model could not be tuned
  Index tuned_samples = 0, held_out_samples = 0, steps = 0;
  bool keeps_tuned = false;
  std::string reason;  // for keeping the plain model
};

// `source` is the float model that `quantized` was written from, on the same data. Scales and ranges stay as they are,
// and so does the whole model unless tuning brings it closer.
Recovery recover(const Workload& source, Workload& quantized, const RunSettings& settings,
                 const StageProgress& progress);

}  // namespace circlet
