#include "commands/stored_settings.h"

#include "cli/effective_settings.h"
#include "render/diagnostics.h"

namespace circlet::app {

TrainSettings settings_for(const Model& model, const Request& request) {
  TrainSettings settings = with_stored_settings(model, request.settings, warnings_about(request.models[0]));
  const std::string taken = changed_flags(request.settings, settings);
  if (!taken.empty()) log_progress("From the model's circle+ settings:" + taken);
  return settings;
}

}  // namespace circlet::app
