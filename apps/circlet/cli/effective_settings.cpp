#include "cli/effective_settings.h"

#include <set>

#include "settings/flag_spelling.h"
#include "settings/table.h"

namespace circlet::app {

std::vector<std::pair<std::string, std::string>> effective_settings(const TrainSettings& settings) {
  std::vector<std::pair<std::string, std::string>> flags;
  for (const Setting& setting : all_settings()) {
    const std::vector<std::string> values = setting.field.get(settings);
    if (!setting.applies_to(settings) || (!setting.is_listed_at_default && values == setting.field.get({}))) continue;
    for (const std::string& value : values) flags.emplace_back(flag_of(setting.key), setting.is_switch() ? "" : value);
  }
  return flags;
}

std::string changed_flags(const TrainSettings& before, const TrainSettings& after) {
  const auto asked = effective_settings(before);
  const std::set known(asked.begin(), asked.end());
  std::string text;
  for (const auto& setting : effective_settings(after)) {
    if (!known.contains(setting)) text += " " + setting.first + " " + setting.second;
  }
  return text;
}

}  // namespace circlet::app
