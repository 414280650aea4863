#include "jobs/export.h"

#include "compile/cut_model.h"

namespace circlet {

Model export_model(Model model, const ExportSettings& settings, const Warn& warn) {
  if (settings.entry.outputs.empty()) return model;
  Entry entry = choose_entry(model, settings.entry);
  return cut_model(std::move(model), std::move(entry), warn);
}

}  // namespace circlet
