// What can be done with a row of the table.
#include <algorithm>

#include "settings/table.h"
#include "settings/values.h"

namespace circlet {
namespace {

const Setting& known_setting(std::string_view key) {
  const Setting* setting = find_setting(key);
  if (setting == nullptr) fail(Code::Usage, "there is no setting '{}'", key);
  return *setting;
}

}  // namespace

bool SettingCondition::accepts(const std::string& value) const {
  return words.empty() || std::ranges::count(words, value) > 0;
}

bool Setting::applies_to(const TrainSettings& settings) const {
  if (applies.key.empty()) return true;
  const std::vector<std::string> values = get_setting(settings, applies.key);
  return !values.empty() && applies.accepts(values[0]);
}

void Setting::give(TrainSettings& settings, const std::string& text) const {
  field.set(settings, text);
  if (!settings.is_given(key)) settings.given.push_back(key);
}

Message Setting::default_value() const {
  const std::vector<std::string> values = field.get({});
  return default_help.empty() && !values.empty() ? values[0] : default_help;
}

const Setting* find_setting(std::string_view key) {
  const std::span<const Setting> rows = all_settings();
  const auto row = std::ranges::find(rows, key, &Setting::key);
  return row == rows.end() ? nullptr : &*row;
}

void set_setting(TrainSettings& settings, std::string_view key, const std::string& text) try {
  known_setting(key).give(settings, text);
} catch (const BadValue& expected) {
  fail(Code::Usage, "{} expects {}, found '{}'", Message::naming(key), expected.what(), text);
}

std::vector<std::string> get_setting(const TrainSettings& settings, std::string_view key) {
  return known_setting(key).field.get(settings);
}

}  // namespace circlet
