#include "settings/table.h"

#include <catch2/catch.hpp>

#include "format/flatbuffer/model_file.h"
#include "io/mapped_file.h"
#include "settings/fields.h"
#include "settings/flag_spelling.h"
#include "settings/identity.h"
#include "settings/rules.h"

namespace circlet {
namespace {

using Texts = std::vector<std::string>;

TrainSettings completed(std::initializer_list<std::pair<const char*, const char*>> values) {
  TrainSettings settings;
  for (const auto& [key, text] : values) set_setting(settings, key, text);
  complete_settings(settings, [](const Diagnostic& warning) { FAIL(warning.message.text()); });
  return settings;
}

// The first that the setting takes, and that is not its default.
std::string other_value(const Setting& setting) {
  Texts candidates = setting.field.choices;
  candidates.insert(candidates.end(), {"true", "3", "0.25", "flip", "mfcc"});
  for (const std::string& text : candidates) {
    try {
      TrainSettings settings;
      setting.give(settings, text);
      if (setting.field.get(settings) != setting.field.get({})) return text;
    } catch (const BadValue&) {  // NOLINT(bugprone-empty-catch): on to the next
    }
  }
  return {};
}

TEST_CASE("settings: each is read as it was set, and changes no other") {
  for (const Setting& setting : all_settings()) {
    CAPTURE(setting.key);
    REQUIRE(find_setting(setting.key) == &setting);
    const std::string text = other_value(setting);
    TrainSettings settings;
    set_setting(settings, setting.key, text);
    for (const Setting& other : all_settings()) {
      CHECK(get_setting(settings, other.key) == (&other == &setting ? Texts{text} : other.field.get({})));
      CHECK(settings.is_given(other.key) == (&other == &setting));
    }
  }
}

TEST_CASE("settings: a row names only settings and words that exist") {
  const auto known = [](std::string_view key) {
    CHECK(find_setting(key) != nullptr);
    return std::string(key);
  };
  for (const Setting& setting : all_settings()) {
    CAPTURE(setting.key);
    CHECK((setting.help + setting.default_help).spelled(known).find('@') == std::string::npos);
    for (const std::string_view rival : setting.rivals) known(rival);
    if (!setting.applies.key.empty()) known(setting.applies.key);
    for (const std::string& word : setting.applies.words)
      CHECK_NOTHROW(completed({{setting.applies.key.data(), word.c_str()}}));
  }
}

TEST_CASE("settings: text keeps every digit, and a switch can be turned off again") {
  CHECK(get_setting(completed({{"rescale", "1/127.5,-1"}}), "rescale") == Texts{"1/127.5,-1"});
  CHECK(completed({{"lr", texts_of(0.1 + 0.2)[0].c_str()}}).optimizer.learning_rate == 0.1 + 0.2);
  CHECK(get_setting(completed({{"train", "1"}, {"train", "2=bias"}}), "train") == Texts{"1", "2=bias"});
  CHECK(completed({{"no_shuffle", "true"}, {"no_shuffle", "false"}}).shuffle);
  CHECK(completed({{"optimizer", "AdamW"}}).optimizer.weight_decay == 0.01);
}

TEST_CASE("settings: bad keys, values and pairs are refused by key") {
  CHECK_THROWS_WITH(completed({{"rate", "1"}}), "there is no setting 'rate'");
  CHECK_THROWS_WITH(completed({{"optimizer", "lion"}}), "optimizer expects sgd, adam or adamw, found 'lion'");
  CHECK_THROWS_WITH(completed({{"resume", ""}}), "resume expects true or false, found ''");
  CHECK_THROWS_WITH(completed({{"resume", "true"}}), "resume needs checkpoint FILE");
  CHECK_THROWS_WITH(completed({{"step_epochs", "2"}}), "step_epochs needs schedule step");
  CHECK_THROWS_WITH(completed({{"input", "x"}, {"data", "d"}}), "give either data or input, not both");
  CHECK_NOTHROW(completed({{"momentum", "0"}}));
  CHECK_THROWS_WITH(completed({{"warmup", "-1"}}), "warmup expects a whole number from 0 to 2147483647, found '-1'");
  CHECK_THROWS_WITH(completed({{"class_weights", "0,0"}}), Catch::Contains("above 0 for some class"));
  CHECK(get_setting(completed({{"augment", "flip, shift"}}), "augment") == Texts{"flip,shift"});
}

TEST_CASE("settings: each value that is part of a run's identity shows as a change of that setting") {
  const TrainSettings base = completed({{"new_head", "true"}});
  for (const Setting& setting : all_settings()) {
    CAPTURE(setting.key);
    const TrainSettings before = setting.key == "new_head" ? TrainSettings{} : base;
    TrainSettings after = before;
    setting.give(after, other_value(setting));
    std::string changes;
    for (const FactChange& change : changed_facts(facts_of_settings(before), facts_of_settings(after))) {
      changes += with_flags(change.description);
    }
    const bool counts = setting.identity == Identity::Value || setting.identity == Identity::ValueOrMore;
    CHECK((changes.find(flag_of(setting.key) + " ") != std::string::npos) == counts);
  }
}

TEST_CASE("settings: a new row rejects a released checkpoint only when it leaves its default") {
  const std::string path = CIRCLET_TESTDATA "/mlp_v1.ckpt";
  const Model source = read_model(CIRCLET_TESTDATA "/mlp.tflite");
  Facts stored = parse_checkpoint(map_file(path), path, CheckpointSource(source)).identity;
  std::erase_if(stored, [](const Checkpoint::Fact& fact) { return !fact.name.starts_with("--"); });
  TrainSettings settings =
      completed({{"loss", "mse"}, {"lr", "0.01"}, {"epochs", "2"}, {"batch_size", "8"}, {"keep_best", "true"}});

  std::vector<Setting> rows(all_settings().begin(), all_settings().end());
  rows.push_back({.key = "novelty", .field = fields::count(CIRCLET_MEMBER(schedule.step_epochs)), .value_name = "N"});
  REQUIRE(facts_of_settings(settings, rows).back().value == "10");
  CHECK(changed_facts(stored, facts_of_settings(settings, rows), rows).empty());

  rows.back().give(settings, "4");
  const std::vector<FactChange> changes = changed_facts(stored, facts_of_settings(settings, rows), rows);
  REQUIRE(changes.size() == 1);
  CHECK(changes[0].description.text() == "novelty was 10 and is now 4");
  CHECK_FALSE(changes[0].allows_resuming);
}

}  // namespace
}  // namespace circlet
