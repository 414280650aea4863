#include "commands/export/c_output.h"

#include "commands/stored_settings.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {

CRequest c_request_of(const Model& model, const Request& request, bool trains) {
  Request own = request;
  if (!own.settings.is_given("batch_size")) own.settings.batch_size = 1;
  return {trains ? settings_for(model, own) : own.settings, trains};
}

std::string c_files_text(const CFiles& files) {
  const auto sized = [](Index bytes) {
    return bytes < 1024 ? counted(bytes, "byte") : fmt::format("{} ({})", size_text(bytes), counted(bytes, "byte"));
  };
  std::string text = fmt::format("RAM: an arena of {}, and up to 2 KiB of stack\n", sized(files.arena_bytes));
  if (files.state_bytes > 0) text += fmt::format("State: the arena's first {}\n", sized(files.state_bytes));
  text += fmt::format("Flash: {} of constants; the code comes on top\n", sized(files.constant_bytes));
  text += fmt::format("Multiply-adds: {} in {}_predict", grouped(files.predict_macs), files.prefix);
  if (files.train_macs) text += fmt::format(", {} in {}_train", grouped(*files.train_macs), files.prefix);
  text += "\n";
  if (!files.plan.savings.empty()) text += fmt::format("To fit the budget: {}\n", join(files.plan.savings, "; "));
  return text;
}

Json c_files_json(const CFiles& files, const std::string& header_path) {
  return Json::object({{"header", header_path},
                       {"prefix", files.prefix},
                       {"arena_bytes", files.arena_bytes},
                       {"state_bytes", files.state_bytes},
                       {"constant_bytes", files.constant_bytes},
                       {"predict_macs", files.predict_macs},
                       {"train_macs", files.train_macs},
                       {"budget_bytes", files.plan.budget_bytes},
                       {"savings", files.plan.savings}});
}

std::string micro_array_text(const MicroArray& array) {
  return fmt::format("{0}_data has {1}, and {0}_add_operators registers {2}\n", array.prefix,
                     counted(array.bytes, "byte"), counted(std::ssize(array.registrations), "operator"));
}

Json micro_array_json(const MicroArray& array, const std::string& header_path) {
  return Json::object({{"header", header_path},
                       {"prefix", array.prefix},
                       {"bytes", array.bytes},
                       {"registrations", array.registrations}});
}

}  // namespace circlet::app
