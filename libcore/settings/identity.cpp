#include "settings/identity.h"

#include <fmt/ranges.h>

#include <cstdlib>
#include <map>

#include "settings/flag_spelling.h"

namespace circlet {
namespace {

std::string switch_fact(bool is_on) { return is_on ? "set" : ""; }

Facts facts_of_row(const Setting& row, const TrainSettings& settings) {
  if (row.identity == Identity::Effect || row.identity == Identity::Nothing) return {};
  if (row.facts != nullptr) return row.facts(settings);
  const std::vector<std::string> values = row.field.get(settings);
  return {{flag_of(row.key), row.is_switch() ? switch_fact(!values.empty()) : fmt::to_string(fmt::join(values, ","))}};
}

}  // namespace

Facts facts_of_settings(const TrainSettings& settings, std::span<const Setting> rows) {
  Facts facts;
  for (const Setting& row : rows) {
    for (Checkpoint::Fact& fact : facts_of_row(row, settings)) facts.push_back(std::move(fact));
  }
  return facts;
}

std::vector<FactChange> changed_facts(const Facts& stored, const Facts& current, std::span<const Setting> rows) {
  struct Sides {
    std::string then, now;
    const Setting* row = nullptr;
  };
  std::map<std::string, Sides> facts;
  for (const Setting& row : rows) {
    for (const auto& [name, value] : facts_of_row(row, {})) facts[name] = {.then = value, .row = &row};
  }
  for (const auto& [name, value] : stored) facts[name].then = value;
  for (const auto& [name, value] : current) facts[name].now = value;

  const auto shown = [](const std::string& value) { return value.empty() ? "absent" : value; };
  const auto number = [](const std::string& value) { return std::strtoll(value.c_str(), nullptr, 10); };
  std::vector<FactChange> changes;
  for (const auto& [name, sides] : facts) {
    const auto& [then, now, row] = sides;
    if (then == now) continue;
    const Message subject = row ? Message::naming(row->key) + name.substr(flag_of(row->key).size()) : name;
    changes.push_back({name, then, now, compose("{} was {} and is now {}", subject, shown(then), shown(now)),
                       row && row->identity == Identity::ValueOrMore && number(now) > number(then)});
  }
  return changes;
}

Facts rescale_facts(const TrainSettings& settings) {
  const std::optional<Rescale>& rescale = settings.run.data.preprocessing.rescale;
  return {{"--rescale", rescale ? fmt::format("{},{}", rescale->scale, rescale->offset) : ""}};
}

Facts augmentation_facts(const TrainSettings& settings) {
  return {{"--augment flip", switch_fact(settings.augmentation.flip)},
          {"--augment shift", switch_fact(settings.augmentation.shift)},
          {"--augment noise", switch_fact(settings.augmentation.noise)},
          {"--augment gain", switch_fact(settings.augmentation.gain)}};
}

// Empty for a random head, which is what checkpoints without this fact had.
Facts head_init_facts(const TrainSettings& settings) {
  return {{"--head-init", settings.new_head && settings.head_init == HeadInit::Means ? "means" : ""}};
}

Facts schedule_facts(const TrainSettings& settings) {
  const Schedule& schedule = settings.schedule;
  std::string curve = get_setting(settings, "schedule")[0];
  if (schedule.curve == Schedule::Curve::Step) {
    curve += fmt::format(", with --step-epochs {} and --step-factor {}", schedule.step_epochs, schedule.step_factor);
  }
  return {{"--schedule", curve}};
}

}  // namespace circlet
