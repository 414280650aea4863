#pragma once

#include <string>
#include <vector>

namespace circlet::app {

// Runs a command line, given without the program's name, reports any failure, and returns the exit status.
int run_program(const std::vector<std::string>& arguments);

}  // namespace circlet::app
