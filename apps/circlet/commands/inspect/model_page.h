// A model as one searchable HTML page.
#pragma once

#include <string>

#include "jobs/inspect/describe.h"
#include "jobs/inspect/describe_signals.h"
#include "jobs/inspect/layer_noise.h"

namespace circlet::app {

// What `inspect --format html` prints. Throws Error if the model is too large to draw, or Graphviz is missing.
std::string model_page(const std::string& path, const Model& model, const ModelCosts& costs,
                       const std::optional<SignalFeed>& feed, const std::optional<NoiseByLayer>& noise);

}  // namespace circlet::app
