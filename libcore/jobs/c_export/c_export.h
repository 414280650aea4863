// Exports a model, and its training if that is wanted, as C for a microcontroller.
#pragma once

#include <optional>
#include <string>

#include "base/diagnostic.h"
#include "memory/plan.h"
#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// The settings' data is not read. Without training, only their entry and their budget count.
struct CRequest {
  TrainSettings settings;
  bool trains = false;
};

struct CFiles {
  std::string source, header;
  std::string prefix;  // of the functions' names
  Plan plan;
  Index arena_bytes = 0, state_bytes = 0;
  Index constant_bytes = 0;
  Index predict_macs = 0;
  std::optional<Index> train_macs;  // of one call
};

// The header goes beside the source. Throws a usage error at a name that no #include can have.
std::string c_header_path(const std::string& source_path);

// These throw OverBudget if no plan fits the settings' budget.
CFiles export_c(const Model& model, const CRequest& request, const std::string& source_path, const Warn& warn);
Plan plan_c(const Model& model, const CRequest& request, const Warn& warn);

}  // namespace circlet
