#include "commands/stored_settings.h"

#include "cli/effective_settings.h"
#include "render/diagnostics.h"
#include "settings/flag_spelling.h"

namespace circlet::app {

FlagSettings flag_settings(const Request& request) {
  return {request.settings, [&request](std::string_view key) { return request.given(flag_of(key)); }};
}

TrainSettings settings_for(const Model& model, const Request& request) {
  TrainSettings settings = with_stored_settings(model, flag_settings(request), warnings_about(request.models[0]));
  const std::string taken = changed_flags(request.settings, settings);
  if (!taken.empty()) log_progress("From the model's circle+ settings:" + taken);
  return settings;
}

}  // namespace circlet::app
