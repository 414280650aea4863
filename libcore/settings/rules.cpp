#include "settings/rules.h"

#include <algorithm>

#include "settings/values.h"

namespace circlet {
namespace {

[[noreturn]] void refuse_rivals(const Setting& setting, std::string_view rival) {
  if (setting.key == "train_config") {
    fail(Code::Usage, "@train_config says what trains: give either it or {}", Message::naming(rival));
  }
  fail(Code::Usage, "give either {} or {}, not both", Message::naming(setting.key), Message::naming(rival));
}

void check_given_setting(const Setting& setting, const TrainSettings& settings, const Warn& warn) {
  for (const std::string_view rival : setting.rivals) {
    if (settings.is_given(rival)) refuse_rivals(setting, rival);
  }
  if (setting.applies_to(settings)) return;
  const SettingCondition& needed = setting.applies;
  if (needed.otherwise != nullptr) return needed.otherwise(setting, settings, warn);
  const std::string value =
      needed.words.empty() ? std::string(find_setting(needed.key)->value_name) : either(needed.words);
  fail(Code::Usage, "{} needs {}{}{}", Message::naming(setting.key), Message::naming(needed.key),
       value.empty() ? "" : " ", value);
}

void check_data_settings(const TrainSettings& settings) {
  if (settings.is_given("val_input") && !settings.is_given("val_target") && !settings.run.data.signals.reconstructs &&
      !settings.is_given("teacher")) {
    fail(Code::Usage, "@val_input needs @val_target, to compare the outputs with");
  }
  if (settings.is_given("label") && !settings.is_given("data") && !settings.is_given("val_data")) {
    fail(Code::Usage, "@label names a column of the CSV file that @data gives: add @data");
  }
}

void check_adapter_settings(const TrainSettings& settings) {
  if (!settings.lora && !settings.run.adapter) {
    if (settings.saved_adapter) fail(Code::Usage, "@save_adapter needs @lora or @adapter");
    return;
  }
  for (const std::string_view key : {"new_head", "add_classes", "prune", "hold_zeros", "auto_select", "train_config"}) {
    if (!settings.is_given(key) || get_setting(settings, key).empty()) continue;
    fail(Code::Usage, "{} works on the model's own weights, which {} leaves frozen: give each a run of its own",
         Message::naming(key), Message::naming(settings.lora ? "lora" : "adapter"));
  }
}

// A run that gives its rate has been tuned by hand, and nothing in it follows the data.
void mark_open_settings(TrainSettings& settings) {
  const auto lacks = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::none_of(keys, [&](std::string_view key) { return settings.is_given(key); });
  };
  settings.open = {.rate = lacks({"lr"}),
                   .epochs = lacks({"lr", "epochs"}),
                   .schedule = lacks({"lr", "schedule"}),
                   .selection = lacks({"lr", "train", "freeze", "train_last", "train_config", "auto_select"}),
                   .weight_decay = lacks({"weight_decay"}),
                   .head_init = lacks({"head_init"})};
  settings.may_restart = settings.open.selection && settings.head_init == HeadInit::Means;
  if (settings.optimizer.optimizer == kernels::Optimizer::AdamW && settings.open.weight_decay) {
    settings.optimizer.weight_decay = adamw_decay;
  }
}

}  // namespace

void complete_settings(SettingGroup group, TrainSettings& settings, const Warn& warn) {
  for (const Setting& setting : all_settings()) {
    if (setting.group == group && settings.is_given(setting.key)) check_given_setting(setting, settings, warn);
  }
  if (group == SettingGroup::Data) check_data_settings(settings);
  if (group == SettingGroup::Signals && settings.run.data.noise && !settings.augmentation.noise) {
    fail(Code::Usage, "@noise needs @augment noise, which mixes its recordings in");
  }
  if (group == SettingGroup::Adapters) check_adapter_settings(settings);
  if (group == SettingGroup::Optimizer) mark_open_settings(settings);
}

void complete_settings(TrainSettings& settings, const Warn& warn) {
  std::vector<SettingGroup> done;
  for (const Setting& setting : all_settings()) {
    if (std::ranges::count(done, setting.group) == 0)
      complete_settings(done.emplace_back(setting.group), settings, warn);
  }
}

void refuse_momentum(const Setting& momentum, const TrainSettings& settings, const Warn&) {
  if (settings.optimizer.momentum == 0) return;
  fail(Code::Usage, "@momentum is for sgd, but the optimizer is {}: add @optimizer sgd, or use @beta1",
       get_setting(settings, momentum.applies.key)[0]);
}

void warn_of_no_effect(const Setting& setting, const TrainSettings& settings, const Warn& warn) {
  warn({.code = Code::Usage,
        .message = compose("{} has no effect on {}", Message::naming(setting.key),
                           get_setting(settings, setting.applies.key)[0]),
        .severity = Severity::Warning});
}

}  // namespace circlet
