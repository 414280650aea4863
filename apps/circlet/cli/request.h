// Everything that a command line can ask for.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/plan_mode.h"
#include "jobs/check/check.h"
#include "memory/allocator/allocator.h"
#include "quantize/convert/conversion.h"
#include "settings/settings.h"
#include "term/log.h"

namespace circlet::app {

enum class ReportFormat { Text, Json, Junit, Sarif, Dot, Html, Csv };

// A command line, parsed. Each command reads the fields that its own flags set.
struct Request {
  std::vector<std::string> models;
  std::vector<std::string> outputs;
  ReportFormat format = ReportFormat::Text;
  Verbosity verbosity = Verbosity::Normal;

  TrainSettings settings;
  std::optional<std::string> log_path;
  std::optional<std::string> tensorboard_folder;
  std::optional<std::string> report_path;
  std::optional<std::string> config_path;
  std::optional<std::string> saved_config_path;
  std::optional<Index> samples;
  std::optional<Index> top_classes;
  std::optional<double> threshold;
  std::optional<std::string> draw_folder;
  std::optional<std::string> kept_columns;
  std::optional<std::string> prompt;
  bool raw_prompt = false;
  Index max_tokens = 256;
  PlanMode plan_mode = PlanMode::Train;
  bool converts = false;
  Conversion conversion;
  bool offline_plan = false;
  bool with_training = false;  // exported C
  bool plans_for_c = false;
  bool circle_plus = false;
  Purpose purpose = Purpose::Load;
  std::optional<Runtime> runtime;
  int pointer_bytes = 4;  // of that runtime's device
  bool strict = false;
  std::set<Code> ignored_codes;
  bool backward = false;
  bool nodes = false;
  bool weights = false;
  std::optional<std::string> other_model;
  std::optional<std::string> buffers_path;
  SearchEffort search;
  std::optional<std::string> architecture;  // of a new model
  std::optional<Index> width, depth;

  std::set<std::string, std::less<>> given_flags;

  // Tells a value that the user chose from a default: given("--lr").
  bool given(std::string_view flag) const { return given_flags.contains(flag); }
};

}  // namespace circlet::app
