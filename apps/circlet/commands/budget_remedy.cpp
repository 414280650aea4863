#include "commands/budget_remedy.h"

#include <filesystem>

#include "jobs/session/load_model.h"
#include "jobs/session/text_workload.h"

namespace circlet::app {
namespace {

bool plans_to_train(std::string_view command, const Request& request) {
  if (command == "plan-memory") return request.plan_mode == PlanMode::Train && !request.buffers_path;
  return command == "train" || request.with_training;
}

// A pipe cannot be read again.
bool names_language_model(const Request& request) try {
  return std::filesystem::is_regular_file(request.models.at(0)) &&
         decoder_to_score(load_model(request.models[0]), request.settings.run).has_value();
} catch (const std::exception&) {
  return false;  // the budget is still the failure to report
}

}  // namespace

Message budget_remedy(std::string_view command, const Request& request) {
  if (!plans_to_train(command, request)) return compose("Raise @memory_budget, or take a smaller or quantized model.");
  Message less = compose("@train_last, @train '*=bias'");
  if (names_language_model(request)) {
    less = compose("@lora with a low rank, @train_last");
  } else if (command != "export" && !request.given("--auto-select") && !request.given("--teacher")) {
    less += compose(", @auto_select");
  }
  if (request.settings.optimizer.optimizer == kernels::Optimizer::Sgd)
    return compose("Raise @memory_budget, or train less ({}).", less);
  return compose("Raise @memory_budget, train less ({}), or use @optimizer sgd.", less);
}

}  // namespace circlet::app
