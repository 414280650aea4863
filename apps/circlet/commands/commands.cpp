#include "commands/commands.h"

#include <array>

namespace circlet::app {

std::span<const Command> all_commands() {
  static const std::array commands = {inspect_command(), validate_command(), plan_memory_command(), train_command(),
                                      export_command(),  eval_command(),     predict_command(),     new_command()};
  return commands;
}

}  // namespace circlet::app
