// The .litertlm file around a model, as `inspect` shows it.
#pragma once

#include <string>

#include "model/model.h"
#include "render/json.h"

namespace circlet::app {

// Both are empty for a model that has a file to itself.
std::string bundle_text(const Model& model);
Json bundle_json(const Model& model);

}  // namespace circlet::app
