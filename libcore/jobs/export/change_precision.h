// The stage of `export` that quantizes or dequantizes.
#pragma once

#include <variant>

#include "jobs/export/output_changes.h"
#include "jobs/recover/recover.h"
#include "quantize/convert/conversion.h"
#include "quantize/convert/to_float16.h"
#include "quantize/convert/to_float32.h"
#include "quantize/convert/to_integer_weights.h"
#include "quantize/convert/to_integers.h"

namespace circlet {

struct PrecisionChange {
  std::variant<IntegerSummary, IntegerWeightsSummary, Float16Summary, Float32Summary> summary;
  std::optional<Index> samples;
  std::vector<OutputChange> outputs;  // empty without data, or if the model cannot run to its end
  std::optional<Recovery> recovery;   // if it was asked for
};

// The settings' data calibrates int8, and shows the change in the outputs. `stored` says how it is read.
PrecisionChange change_precision(Model& model, const Conversion& conversion, const RunSettings& settings,
                                 const StoredMetadata& stored, const Warn& warn);

}  // namespace circlet
