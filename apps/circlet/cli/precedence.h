// Which wins when a config file and the command line both give a flag.
#pragma once

#include <vector>

#include "cli/assignment.h"

namespace circlet::app {

// The config file's assignments, less those that the command line replaces, and then the command line's.
std::vector<Assignment> overlaid(std::vector<Assignment> from_file, const std::vector<Assignment>& from_line);

}  // namespace circlet::app
