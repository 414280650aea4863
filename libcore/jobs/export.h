#pragma once

#include <optional>

#include "compile/entry.h"
#include "graph/diagnostic.h"

namespace circlet {

struct ExportSettings {
  EntryRequest entry;         // its outputs, if it has any, are where the model is cut
  bool offline_plan = false;  // store TFLite Micro's memory plan, in place of any that is there
};

struct Exported {
  Model model;
  std::optional<Index> offline_plan_bytes;
};

Exported export_model(Model model, const ExportSettings& settings, const Warn& warn);

}  // namespace circlet
