// The whole program, but for main().
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace circlet::app {

// Runs a command line, given without the program's name, reports any failure, and returns the exit status.
int run_program(const std::vector<std::string>& arguments, std::span<const Command> commands, Cluster& cluster);

}  // namespace circlet::app
