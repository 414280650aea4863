// --auto-select, for the commands that take it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/request.h"
#include "jobs/auto_select/auto_select.h"
#include "model/model.h"

namespace circlet::app {

// A request's settings over a circle+ model's own, with --auto-select's choice as their selection if it was asked for.
struct ChosenSettings {
  TrainSettings settings;
  std::optional<std::vector<std::string>> flags;  // the arguments that give this choice without --auto-select

  // Those flags, quoted for a shell.
  std::string line() const;
  // What a text report ends with; empty without --auto-select.
  std::string text() const { return flags ? line() + "\n" : ""; }
};

ChosenSettings choose_settings(const Model& model, const Request& request, const PlanElsewhere& elsewhere = {});

}  // namespace circlet::app
