#pragma once

#include <string>
#include <vector>

#include "compile/entry.h"
#include "graph/diagnostic.h"
#include "graph/model.h"

namespace circlet {

// Reads a model and checks its structure. Throws the first error. Every other job takes such a model.
Model load_model(const std::string& path);

enum class Purpose { Load, Run, Train };

// Every fault of the file, an unreadable one included.
std::vector<Diagnostic> validate(const std::string& path, Purpose purpose, const EntryRequest& entry = {});

}  // namespace circlet
