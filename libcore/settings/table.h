// The table of settings, a row each. Flags, config files, reports, checkpoints, circle+ and the APIs all walk it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/checkpoint.h"
#include "settings/settings.h"

namespace circlet {

struct Setting;

enum class SettingGroup {
  Data,
  Model,
  Signals,
  Detector,
  Text,
  Adapters,
  Selection,
  Loss,
  Shrinking,
  Optimizer,
  Schedule,
  Run,
  Memory,
  Checkpoints
};

// What a job does with data. Each use takes the settings of those before it.
enum class DataUse { Predict, Evaluate, Train };

// A member of TrainSettings, with its type and range, as text. settings/fields.h makes them.
struct SettingField {
  // Throws BadValue. A switch takes "true" or "false".
  std::function<void(TrainSettings&, const std::string& text)> set;
  // The texts that give the present value: none for what is absent or off, and several where each set() adds one.
  std::function<std::vector<std::string>(const TrainSettings&)> get;
  std::vector<std::string> choices;
  bool repeats = false;
};

// A setting applies only while the setting `key` has one of these words or, without words, any value.
struct SettingCondition {
  std::string_view key;  // empty if it always applies
  std::vector<std::string> words;
  // For a setting that was given all the same. Null refuses it, and says what it needs.
  void (*otherwise)(const Setting&, const TrainSettings&, const Warn&) = nullptr;

  bool accepts(const std::string& value) const;
};

// What a resumed run has to keep of a setting.
enum class Identity {
  Value,
  ValueOrMore,
  Effect,  // as another fact records it: the data's checksum, say, and not its path
  Nothing
};

struct Setting {
  std::string_view key;
  SettingGroup group = SettingGroup::Run;
  SettingField field;
  std::string_view value_name;  // "X"; empty for a switch
  Message help;
  Message default_help;  // where the member's own default does not tell it
  DataUse from = DataUse::Train;
  DataUse until = DataUse::Train;  // the last use that takes it
  SettingCondition applies;
  std::vector<std::string_view> rivals;  // other ways to say the same, of which a run takes one
  Identity identity = Identity::Value;
  // Where version 1 of checkpoints records it in another form than its text.
  std::vector<Checkpoint::Fact> (*facts)(const TrainSettings&) = nullptr;
  bool is_in_circle_plus = false;
  bool is_listed_at_default = true;  // among the effective settings

  bool is_switch() const { return value_name.empty(); }
  bool applies_to(const TrainSettings& settings) const;
  // Stores a user's value, and notes that it was given. Throws BadValue.
  void give(TrainSettings& settings, const std::string& text) const;
  // For the help.
  Message default_value() const;
};

std::span<const Setting> all_settings();
// Null for an unknown key.
const Setting* find_setting(std::string_view key);

// By key, as text. These throw a usage error at an unknown key or a bad value. After the last set_setting(), call
// complete_settings() of settings/rules.h.
void set_setting(TrainSettings& settings, std::string_view key, const std::string& text);
std::vector<std::string> get_setting(const TrainSettings& settings, std::string_view key);

}  // namespace circlet
