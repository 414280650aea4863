// The declarations of the commands.
#pragma once

#include <span>

#include "cli/command.h"

namespace circlet::app {

Command new_command();
Command inspect_command();
Command validate_command();
Command plan_memory_command();
Command train_command();
Command export_command();
Command eval_command();
Command predict_command();

// In the order of --help.
std::span<const Command> all_commands();

}  // namespace circlet::app
