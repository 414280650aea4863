#include "cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <tuple>

#include "cli/config_file.h"
#include "cli/precedence.h"
#include "cli/spelling.h"
#include "settings/flag_spelling.h"
#include "settings/values.h"
#include "term/text.h"

namespace circlet::app {
namespace {

struct Tokens {
  std::vector<Assignment> assignments;
  Arguments others;  // models, unknown flags and "--"
};

bool looks_like_flag(const std::string& argument) { return argument.size() > 1 && argument.starts_with('-'); }

bool has_flag(const Arguments& arguments, const Arguments& words) {
  const auto end = std::ranges::find(arguments, "--");
  return std::search(arguments.begin(), end, words.begin(), words.end()) != end;
}

std::string suggestion(const std::string& word, const std::vector<std::string>& known) {
  const auto nearest = nearest_word(word, known);
  return nearest ? fmt::format("; did you mean {}?", *nearest) : "";
}

CLI::Option* declare(CLI::App& parser, const Flag& flag) {
  const std::string names = flag.short_name.empty() ? flag.name : flag.short_name + "," + flag.name;
  if (flag.is_switch()) return parser.add_flag(names)->disable_flag_override();
  // One value for each occurrence, so that a repeated flag leaves the models alone.
  return parser.add_option(names)->type_name(flag.value_name)->allow_extra_args(false)->take_all();
}

// Any switch takes "--no-" in front, also --no-shuffle.
std::string opposite_names(const Flag& flag) {
  return flag.name.starts_with("--no-") ? fmt::format("--no-{},{}", flag.name.substr(2), flag.opposite())
                                        : flag.opposite();
}

// A text may start with dashes, as long as it is more than the one word that a flag would be.
void require_no_flag(const Flag& flag, const std::string& value) {
  const bool is_text = flag.value_name == "TEXT" && value.find_first_of(" \n") != std::string::npos;
  if (value.starts_with("--") && !is_text) fail(Code::Usage, "{} expects a value, found '{}'", flag.name, value);
}

// Of a switch and its opposite, the later one wins.
void add_switch(const CLI::App& parser, const Flag& flag, const CLI::Option* on, const CLI::Option* off,
                std::vector<Assignment>& assignments) {
  const std::vector<CLI::Option*>& order = parser.parse_order();
  const auto last =
      std::find_if(order.rbegin(), order.rend(), [&](const CLI::Option* given) { return given == on || given == off; });
  if (last == order.rend()) return;
  assignments.push_back({.flag = &flag, .value = *last == on ? "true" : "false", .turns_off = *last == off});
}

Tokens tokenize(const Command& command, const Arguments& arguments) try {
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  std::vector<std::tuple<const Flag*, CLI::Option*, CLI::Option*>> options;
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (!flag.set) continue;
      CLI::Option* opposite = flag.is_switch() ? declare(parser, {.name = opposite_names(flag)}) : nullptr;
      options.emplace_back(&flag, declare(parser, flag), opposite);
    }
  }
  parser.parse(Arguments(arguments.rbegin(), arguments.rend()));

  Tokens tokens{.others = parser.remaining()};
  for (const auto& [flag, option, opposite] : options) {
    if (opposite != nullptr) {
      add_switch(parser, *flag, option, opposite, tokens.assignments);
      continue;
    }
    for (const std::string& value : option->results()) {
      require_no_flag(*flag, value);
      tokens.assignments.push_back({flag, flag->canonical(value)});
    }
  }
  return tokens;
} catch (const CLI::ParseError& error) {
  throw Error(Code::Usage, error.what());
}

const Flag* flag_named(const Command& command, const std::string& name) {
  for (const FlagGroup& group : command.groups) {
    if (const auto flag = std::ranges::find(group.flags, name, &Flag::name); flag != group.flags.end()) return &*flag;
  }
  return nullptr;
}

// Why a word may have been taken for a second model.
std::string stray_word_advice(const Command& command, const Arguments& arguments, const std::string& word) {
  const auto before =
      std::ranges::adjacent_find(arguments, [&](const auto&, const auto& next) { return next == word; });
  const Flag* flag = before == arguments.end() ? nullptr : flag_named(command, *before);
  if (flag && flag->is_switch()) return fmt::format("{} takes no value", flag->name);
  return fmt::format("{}a flag takes one value each time it is given",
                     flag_named(command, "--data") ? "data goes after --data or --input, and " : "");
}

Arguments models_among(std::span<const Command> commands, const Command& command, const Arguments& arguments,
                       const Tokens& tokens) {
  const Arguments& others = tokens.others;
  const auto mark = std::ranges::find(others, "--");
  if (const auto flag = std::find_if(others.begin(), mark, looks_like_flag); flag != mark) {
    reject_flag(commands, command, *flag);
  }
  Arguments models(others.begin(), mark);
  if (mark != others.end()) models.insert(models.end(), mark + 1, others.end());

  for (const Assignment& assignment : tokens.assignments) {
    const Flag* given = assignment.flag;
    if (given->occurs != Occurs::InPlaceOfModel) continue;
    if (!models.empty()) fail(Code::Usage, "{} stands in for MODEL: give either it or '{}'", given->name, models[0]);
    return models;
  }
  if (!command.takes_model) {
    if (models.empty()) return models;
    fail(Code::Usage, "{} takes no MODEL, found '{}'; the model to write goes after -o, {}", command.name, models[0],
         stray_word_advice(command, arguments, models[0]));
  }
  if (models.empty()) fail(Code::Usage, "{} needs a MODEL: a .circle or .tflite file", command.name);
  if (models.size() > 1 && !command.takes_many_models) {
    fail(Code::Usage, "{} takes one MODEL, found both '{}' and '{}'; {}", command.name, models[0], models[1],
         stray_word_advice(command, arguments, models[1]));
  }
  return models;
}

void assign(const Assignment& assignment, Request& request) {
  const auto& [flag, value, place, key, turns_off] = assignment;
  if (turns_off) return;
  try {
    if (!flag->is_switch() && value.empty()) throw BadValue("a value");
    if (flag->is_choice() && std::ranges::count(flag->choices, value) == 0) {
      throw BadValue(alternatives(flag->choices));
    }
    flag->set(request, value);
  } catch (const BadValue& expected) {
    fail(Code::Usage, "{} expects {}, found '{}'", place.empty() ? flag->name : place + ": " + key, expected.what(),
         value);
  }
  request.given_flags.insert(flag->name);
}

Config config_among(std::span<const Command> commands, const Command& command, const Tokens& tokens) {
  Request request;
  for (const Assignment& assignment : tokens.assignments) {
    if (assignment.flag->name != "--config") continue;
    if (request.config_path)
      fail(Code::Usage, "--config takes one file, found both '{}' and '{}'", *request.config_path, assignment.value);
    assign(assignment, request);
  }
  return request.config_path ? read_config(*request.config_path, commands, command) : Config{};
}

// The rules speak of flags, so the user has to be told which of those a file gave.
std::vector<std::string> with_config_places(const std::string& message, const std::vector<Assignment>& assignments) {
  std::string text = message;
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == ':' || c == ';'; }, ' ');
  Arguments words = wrap(text, 0);
  std::vector<std::string> lines{message};
  for (const Assignment& assignment : assignments) {
    if (assignment.place.empty() || std::erase(words, assignment.flag->name) == 0) continue;
    lines.push_back(fmt::format("{}: sets {}", assignment.place, assignment.key));
  }
  return lines;
}

void finish(const Command& command, const Tokens& tokens, Request& request) try {
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      if (flag.occurs == Occurs::Required && !request.given(flag.name)) {
        fail(Code::Usage, "{} needs {} {}{}", command.name, flag.name, flag.value_name,
             flag.name == "-o" && request.given("--output") ? "; --output names a tensor, and not a file" : "");
      }
    }
    if (group.finish) group.finish(request);
  }
} catch (const Error& error) {
  fail_with_lines(error.code(), with_config_places(with_flags(error.message()), tokens.assignments));
}

Request request_from(std::span<const Command> commands, const Command& command, Tokens tokens,
                     const Arguments& arguments) {
  const Config config = config_among(commands, command, tokens);
  tokens.assignments = overlaid(config.assignments, tokens.assignments);
  Request request;
  for (const Assignment& assignment : tokens.assignments) assign(assignment, request);
  request.models = models_among(commands, command, arguments, tokens);
  set_verbosity(request.verbosity);  // the groups' rules may warn
  finish(command, tokens, request);
  if (!config.unused.empty()) {
    log_progress(fmt::format("{}: {} does not use {}", *request.config_path, command.name, join(config.unused, ", ")));
  }
  return request;
}

}  // namespace

CommandLine split_command(std::span<const Command> commands, Arguments arguments) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const auto command = std::ranges::find(commands, *word, &Command::name);
    if (command == commands.end()) continue;
    arguments.erase(word);
    return {&*command, std::move(arguments)};
  }
  return {nullptr, std::move(arguments)};
}

void reject_missing_command(std::span<const Command> commands, const Arguments& arguments) {
  std::vector<std::string> names;
  for (const Command& command : commands) names.push_back(command.name);
  const auto word = std::ranges::find_if_not(arguments, looks_like_flag);
  if (word == arguments.end()) fail(Code::Usage, "expected a command: {}", alternatives(names));
  fail(Code::Usage, "expected a command ({}), found '{}'{}", alternatives(names), *word, suggestion(*word, names));
}

void reject_flag(std::span<const Command> commands, const Command& command, const std::string& argument) {
  const std::string name = argument.substr(0, argument.find('='));
  std::vector<std::string> known, owners;
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) known.push_back(flag.name);
  }
  for (const Command& other : commands) {
    if (flag_named(other, name)) owners.push_back(other.name);
  }
  std::string advice = suggestion(name, known);
  if (!owners.empty()) advice = fmt::format("; it goes with {}{}", alternatives(owners), advice);
  if (name.starts_with("--no-")) {
    const Flag* flag = flag_named(command, "--" + name.substr(5));
    if (flag && !flag->is_switch()) advice = fmt::format("; {} takes a value, so it is no switch", flag->name);
  }
  if (name == "-o") advice = "; its report goes to stdout, so use > FILE";
  fail(Code::Usage, "{} has no flag {}{}", command.name, name, advice);
}

bool asks_for_help(const Arguments& arguments) {
  return has_flag(arguments, {"--help"}) || has_flag(arguments, {"-h"}) || arguments == Arguments{"help"};
}

bool asks_for_version(const Arguments& arguments) { return has_flag(arguments, {"--version"}); }

bool asks_for_json(const Arguments& arguments) {
  return has_flag(arguments, {"--json"}) || has_flag(arguments, {"--format=json"}) ||
         has_flag(arguments, {"--format", "json"});
}

Request parse_request(std::span<const Command> commands, const Command& command, const Arguments& arguments) {
  return request_from(commands, command, tokenize(command, arguments), arguments);
}

Request make_request(std::span<const Command> commands, const Command& command, std::span<const Assignment> given,
                     const Arguments& models) {
  Tokens tokens{.others = {"--"}};
  tokens.others.insert(tokens.others.end(), models.begin(), models.end());
  // As tokenize() has them: in the order of their declarations, and of a switch only the last.
  for (const FlagGroup& group : command.groups) {
    for (const Flag& flag : group.flags) {
      const std::size_t first = tokens.assignments.size();
      for (const Assignment& assignment : given) {
        if (assignment.flag != &flag) continue;
        if (flag.is_switch()) tokens.assignments.resize(first);
        tokens.assignments.push_back(assignment);
      }
    }
  }
  return request_from(commands, command, std::move(tokens), {});
}

}  // namespace circlet::app
