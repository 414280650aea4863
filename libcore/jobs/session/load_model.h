// Where every job's model comes from.
#pragma once

#include <string>

#include "model/model.h"

namespace circlet {

// Reads a model and checks its structure. Throws the first error.
Model load_model(const std::string& path);

}  // namespace circlet
