// What `export` does to a model ahead of writing it: a chain of stages, each from a Model to a Model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "jobs/export/change_precision.h"
#include "select/entry.h"
#include "settings/circle_plus.h"

namespace circlet {

// In the order of the stages.
struct ExportSettings {
  std::optional<std::string> checkpoint;
  RunSettings run;  // its entry's outputs, if it has any, are where the model is cut
  std::optional<Conversion> conversion;
  std::optional<TrainSettings> circle_plus;
  bool offline_plan = false;  // store TFLite Micro's memory plan, in place of any that is there
};

struct Exported {
  Model model;
  std::optional<PrecisionChange> precision;
  std::optional<Index> offline_plan_bytes;
};

Exported export_model(Model model, const ExportSettings& settings, const Warn& warn);

// The lines of the labels file that an app expects beside the model; none if its classes have no names.
std::vector<std::string> labels_for_apps(const Model& model, const Warn& warn);

}  // namespace circlet
