// A flag with its value, and where it was given.
#pragma once

#include <string>

#include "cli/command.h"

namespace circlet::app {

// One occurrence of a flag.
struct Assignment {
  const Flag* flag = nullptr;
  std::string value;
  std::string place;       // "job.toml:3"; empty on the command line
  std::string key;         // as that file spells it
  bool turns_off = false;  // the switch, as --no-SWITCH does
};

}  // namespace circlet::app
