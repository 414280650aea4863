// Reads --config. docs/config.md describes the format.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/assignment.h"

namespace circlet::app {

struct Config {
  std::vector<Assignment> assignments;  // their values are yet to be checked
  std::vector<std::string> unused;      // the keys and tables that are for other commands
};

// Throws a usage error with the file, the line and the key.
Config read_config(const std::string& path, std::span<const Command> commands, const Command& command);

// The first of these commands' flags that a key such as batch_size or batch-size names, or null.
const Flag* flag_for_key(std::span<const Command> commands, const std::string& key);

}  // namespace circlet::app
