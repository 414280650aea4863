#include "cli/help.h"

#include <algorithm>

#include "term/terminal.h"
#include "term/text.h"

namespace circlet::app {
namespace {

constexpr int widest_help = 100;
constexpr int command_column = 15;
constexpr int flag_column = 28;

// A term, and its description wrapped from `column` on.
std::string entry(const std::string& term, const std::string& description, int column, int width) {
  std::string text;
  std::string margin = "  " + term;
  for (const std::string& line : wrap(description, std::min(width, widest_help) - column)) {
    text += fmt::format("{:<{}} {}\n", margin, column - 1, line);
    margin.clear();
  }
  return text;
}

std::string paragraph(const std::string& text, int width) {
  return join(wrap(text, std::min(width, widest_help)), "\n") + "\n";
}

}  // namespace

std::string synopsis(const Command& command) {
  std::string text = !command.takes_model ? "--data PATH" : command.takes_many_models ? "MODEL..." : "MODEL";
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (flag.occurs == Occurs::Required) text += fmt::format(" {} {}", flag.name, flag.value_name);
    }
  }
  return text + " [FLAGS]";
}

std::string flag_names(const Flag& flag) {
  return flag.short_name.empty() ? flag.name : flag.short_name + ", " + flag.name;
}

std::string flag_description(const Flag& flag) {
  std::string text = flag.help;
  if (!flag.choices.empty()) text += fmt::format(" One of {}.", alternatives(flag.choices));
  if (!flag.default_value.empty()) text += fmt::format(" Default: {}.", flag.default_value);
  return text;
}

std::string program_help(std::span<const Command> commands, int width) {
  std::string text = paragraph(fmt::format("circlet: {}", program_summary), width);
  text += "\nUsage: circlet COMMAND MODEL [FLAGS]\n       circlet --help | --version\n" + heading("Commands");
  for (const Command& command : commands) text += entry(command.name, command.summary, command_column, width);
  return text + "\n`circlet COMMAND --help` lists a command's flags, with examples.\n";
}

std::string command_help(const Command& command, int width) {
  std::string text = fmt::format("Usage: circlet {} {}\n\n", command.name, synopsis(command));
  text += paragraph(command.description, width);
  for (const FlagGroup& group : command.groups) {
    text += heading(group.title);
    for (const Flag& flag : group.flags) {
      text += entry(flag_names(flag) + " " + flag.value_name, flag_description(flag), flag_column, width);
    }
  }
  text += heading("Examples");
  for (const Example& example : command.examples) text += fmt::format("  # {}\n  {}\n", example.purpose, example.line);
  return text;
}

}  // namespace circlet::app
