// Shell completions, from the same declarations as --help.
#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace circlet::app {

std::string bash_completion(std::span<const Command> commands);
std::string zsh_completion(std::span<const Command> commands);

}  // namespace circlet::app
