// Keeps a command from writing over a file that it reads or writes.
#pragma once

#include <string>
#include <string_view>

#include "cli/request.h"
#include "io/paths.h"

namespace circlet::app {

// Throws a usage error if `path`, which `flag` writes, is another of the run's files.
void require_own_file(const Request& request, std::string_view flag, const std::string& path);

// The same for the model that -o names, which may replace the one that was read.
void require_own_model_file(const Request& request);

}  // namespace circlet::app
