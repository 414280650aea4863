// The text of --help.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/command.h"

namespace circlet::app {

std::string program_help(std::span<const Command> commands, int width);
std::string command_help(const Command& command, int width);

// The wording that the man pages share with --help.
inline constexpr std::string_view program_summary =
    "inspect, validate, plan memory for, train and export .circle and .tflite models";
std::string synopsis(const Command& command);  // what follows the command's name: "MODEL -o OUT [FLAGS]"
std::string flag_names(const Flag& flag);      // "-q, --quiet"
std::string flag_description(const Flag& flag);

}  // namespace circlet::app
