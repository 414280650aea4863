// What `inspect --diff` adds when it has data.
#pragma once

#include <optional>
#include <string>

#include "jobs/inspect/layer_noise.h"
#include "render/json.h"

namespace circlet::app {

std::string decibel_text(std::optional<double> figure);  // "31.2 dB", or "exact"

std::string layers_text(const Model& model, const NoiseByLayer& noise);
// Adds its members to a report.
void add_layers_json(Json& report, const Model& model, const NoiseByLayer& noise);

}  // namespace circlet::app
