#include "commands/stored_settings.h"

#include <set>

#include "cli/effective_settings.h"
#include "report/diagnostics.h"

namespace circlet::app {

FlagSettings flag_settings(const Request& request) {
  return {request.settings, [&request](std::string_view flag) { return request.given(flag); }};
}

TrainSettings settings_for(const Model& model, const Request& request) {
  TrainSettings settings = with_stored_settings(model, flag_settings(request), warnings_about(request.models[0]));
  const auto asked = effective_settings(request.settings);
  const std::set known(asked.begin(), asked.end());
  std::string taken;
  for (const auto& setting : effective_settings(settings)) {
    if (!known.contains(setting)) taken += " " + setting.first + " " + setting.second;
  }
  if (!taken.empty()) log_progress("From the model's circle+ settings:" + taken);
  return settings;
}

}  // namespace circlet::app
