// From a command line and its config file to a request.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/assignment.h"
#include "cli/command.h"

namespace circlet::app {

using Arguments = std::vector<std::string>;

struct CommandLine {
  const Command* command = nullptr;  // null if no argument names one
  Arguments rest;
};

CommandLine split_command(std::span<const Command> commands, Arguments arguments);
[[noreturn]] void reject_missing_command(std::span<const Command> commands, const Arguments& arguments);
[[noreturn]] void reject_flag(std::span<const Command> commands, const Command& command, const std::string& argument);

// These also work on a line that does not parse.
bool asks_for_help(const Arguments& arguments);
bool asks_for_version(const Arguments& arguments);
bool asks_for_json(const Arguments& arguments);

// Throws a usage error. Of a repeated flag that holds one value, the last wins.
Request parse_request(std::span<const Command> commands, const Command& command, const Arguments& arguments);
// The same, for a caller that has the flags and the models apart already.
Request make_request(std::span<const Command> commands, const Command& command, std::span<const Assignment> given,
                     const Arguments& models);

}  // namespace circlet::app
