// Loads a model, and finds its faults for a purpose.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "jobs/session/load_model.h"
#include "model/model.h"
#include "select/entry.h"
#include "validate/runtimes/check_runtime.h"

namespace circlet {

// Every fault of the file, an unreadable one included. With a runtime, the purpose is asked of it and not of circlet.
std::vector<Diagnostic> validate(const std::string& path, Purpose purpose, const EntryRequest& entry = {},
                                 std::optional<Runtime> runtime = {});
std::vector<Diagnostic> validate(const Model& model, Purpose purpose, const EntryRequest& entry = {},
                                 std::optional<Runtime> runtime = {});

}  // namespace circlet
