// A model's metadata and appended files, as `inspect` shows them.
#pragma once

#include <string>

#include "model/model.h"
#include "render/json.h"

namespace circlet::app {

std::string metadata_text(const Model& model);

// An array with an object an entry.
Json metadata_json(const Model& model);
// No value without a zip.
Json appended_zip_json(const Model& model);

}  // namespace circlet::app
