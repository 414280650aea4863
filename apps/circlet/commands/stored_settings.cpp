#include "commands/stored_settings.h"

#include "jobs/circle_plus.h"
#include "report/diagnostics.h"

namespace circlet::app {

TrainSettings settings_for(const Model& model, const Request& request) {
  const auto is_given = [&](std::string_view flag) { return request.given(flag); };
  return with_stored_settings(model, request.settings, is_given, warnings_about(request.models[0]));
}

}  // namespace circlet::app
