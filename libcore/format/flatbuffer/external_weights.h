// Weights that a tflite model keeps in other files, which it names relative to its own folder.
#pragma once

#include <string>

#include "model/model.h"

namespace circlet {

// Maps them, and makes them ordinary buffers. The names are a stranger's text, so nothing outside `folder` is opened,
// even through a link. A tensor whose bytes cannot be had keeps its `external_buffer`, and that gets a `fault`: such a
// model can still be inspected. One with a faulty structure is left as it is.
void map_external_weights(Model& model, const std::string& folder);

// Throws a usage error if writing to `path` would replace one of those files.
void require_no_weight_file(const Model& model, const std::string& path);

}  // namespace circlet
