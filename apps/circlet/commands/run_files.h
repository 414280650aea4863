#pragma once

#include <string>
#include <string_view>

#include "cli/request.h"

namespace circlet::app {

// Throws a usage error if `path`, which `flag` writes, is another of the run's files.
void require_own_file(const Request& request, std::string_view flag, const std::string& path);

bool same_file(const std::string& a, const std::string& b);

}  // namespace circlet::app
