// Commands and flags as plain data. The parser, --help and the man pages all read these declarations.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/folded_case.h"
#include "cli/request.h"
#include "settings/table.h"

namespace circlet::app {

enum class Occurs { Optional, Repeatedly, Required, InPlaceOfModel };

struct Flag {
  std::string name;        // "--lr"
  std::string value_name;  // empty for a switch
  std::string help;
  // Called for each occurrence. Throws BadValue. Null for a flag that is answered before parsing, as --help is.
  std::function<void(Request& request, const std::string& value)> set;
  std::string default_value;  // as the help shows it
  std::vector<std::string> choices;
  std::string short_name;  // "-q"
  Occurs occurs = Occurs::Optional;
  const Setting* setting = nullptr;  // its row, if it has one

  // A choice may come in any case: "Adam".
  std::string canonical(const std::string& value) const { return is_choice() ? folded_case(value) : value; }
  bool is_switch() const { return value_name.empty(); }
  // What turns a switch off: --no-strict for --strict, and --shuffle for --no-shuffle.
  std::string opposite() const { return name.starts_with("--no-") ? "--" + name.substr(5) : "--no-" + name.substr(2); }
  bool takes_name() const { return value_name.starts_with("[NAME=]"); }
  // The value is just one of the choices, and not merely built around one.
  bool is_choice() const { return !choices.empty() && !takes_name(); }
  bool takes_list() const { return value_name.find(',') != std::string::npos; }
  // Each occurrence adds a value, and does not replace the one before.
  bool repeats() const { return occurs == Occurs::Repeatedly || takes_name(); }
};

inline Flag repeatable(Flag flag) {
  flag.occurs = Occurs::Repeatedly;
  return flag;
}

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
  // For rules that span flags; runs after every setter. Throws a usage error.
  std::function<void(Request& request)> finish;
};

struct Example {
  std::string purpose;
  std::string line;
};

struct Command {
  std::string name;
  std::string summary;
  std::string description;
  bool takes_model = true;
  bool takes_many_models = false;
  std::vector<FlagGroup> groups;
  std::vector<Example> examples;
  int (*run)(const Request& request) = nullptr;  // returns the exit status
};

}  // namespace circlet::app
