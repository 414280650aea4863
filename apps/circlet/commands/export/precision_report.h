// What `export --quantize` and `export --dequantize` did.
#pragma once

#include <string>

#include "jobs/export/change_precision.h"
#include "render/json.h"

namespace circlet::app {

struct ModelSizes {
  Index before = 0, after = 0;
};

std::string precision_text(PrecisionChange change, const Model& converted, ModelSizes sizes);
Json precision_json(const PrecisionChange& change, ModelSizes sizes);

}  // namespace circlet::app
