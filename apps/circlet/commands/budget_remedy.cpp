#include "commands/budget_remedy.h"

namespace circlet::app {
namespace {

bool plans_to_train(std::string_view command, const Request& request) {
  if (command == "plan-memory") return request.plan_mode == PlanMode::Train && !request.buffers_path;
  return command == "train" || request.with_training;
}

}  // namespace

Message budget_remedy(std::string_view command, const Request& request, bool is_language_model) {
  if (!plans_to_train(command, request)) return compose("Raise @memory_budget, or take a smaller or quantized model.");
  Message less = compose("@train_last, @train '*=bias'");
  if (is_language_model) {
    less = compose("@lora with a low rank, @train_last");
  } else if (command != "export" && !request.given("--auto-select") && !request.given("--teacher")) {
    less += compose(", @auto_select");
  }
  if (request.settings.optimizer.optimizer == kernels::Optimizer::Sgd)
    return compose("Raise @memory_budget, or train less ({}).", less);
  return compose("Raise @memory_budget, train less ({}), or use @optimizer sgd.", less);
}

}  // namespace circlet::app
