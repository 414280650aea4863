#include "commands/auto_selection.h"

#include "commands/stored_settings.h"
#include "render/escape.h"
#include "term/signals.h"
#include "term/text.h"

namespace circlet::app {
namespace {

std::vector<std::string> flags_of(const Selection& selection) {
  std::vector<std::string> flags;
  const auto add = [&](const char* flag, const std::string& value) { flags.insert(flags.end(), {flag, value}); };
  if (selection.train_config) add("--train-config", *selection.train_config);
  if (selection.train.empty() && !selection.train_last && !selection.train_config) add("--train", "*");
  for (const std::string& selector : selection.train) add("--train", selector);
  if (selection.train_last) add("--train-last", std::to_string(*selection.train_last));
  for (const std::string& selector : selection.freeze) add("--freeze", selector);
  if (selection.tie_shared_constants) add("--shared-constants", "tie");
  return flags;
}

}  // namespace

std::string ChosenSettings::line() const {
  std::string words = "Selection:";
  for (const std::string& word : flags.value_or(std::vector<std::string>{})) words += " " + printable(shell_word(word));
  return words;
}

ChosenSettings choose_settings(const Model& model, const Request& request, const PlanElsewhere& elsewhere) {
  if (request.plan_mode == PlanMode::Inference) return {request.settings};
  ChosenSettings chosen{settings_for(model, request)};
  if (chosen.settings.auto_select) {
    chosen.settings.selection = auto_select(model, chosen.settings, throw_if_interrupted, elsewhere);
    chosen.settings.auto_select = false;
    chosen.flags = flags_of(chosen.settings.selection);
  }
  return chosen;
}

}  // namespace circlet::app
