// The flags of exported C, which export and plan-memory share.
#pragma once

#include "cli/command.h"

namespace circlet::app {

// Whether training in exported C follows this flag of train's.
bool shapes_c_training(const Flag& flag);

// For export: --with-training, --memory-budget, and those of training that its circle+ group does not have.
FlagGroup c_flags();

}  // namespace circlet::app
