// The types of settings: each function ties a member of TrainSettings to its parser and its text.
#pragma once

#include "settings/choices.h"
#include "settings/table.h"
#include "settings/values.h"

// A pointer to a member cannot reach into a nested struct, so a function stands for one. All members of a type share
// one instance of the templates below, which keeps a row cheap to compile.
#define CIRCLET_MEMBER(path) (+[](TrainSettings& owner) { return &owner.path; })

namespace circlet::fields {

template <class T>
using Member = T* (*)(TrainSettings&);
using Texts = std::vector<std::string>;

template <class T>
const T& value_of(Member<T> member, const TrainSettings& settings) {
  return *member(const_cast<TrainSettings&>(settings));
}

template <class T, class Parse>
SettingField parsed(Member<T> member, Parse parse) {
  return {[=](TrainSettings& settings, const std::string& given) { *member(settings) = parse(given); },
          [=](const TrainSettings& settings) { return texts_of(value_of(member, settings)); }};
}

// From 1 to `most`.
template <class T>
SettingField count(Member<T> member, int most = std::numeric_limits<int>::max()) {
  return parsed(member, [most](std::string_view given) { return parse_count(given, most); });
}

template <class T>
SettingField real(Member<T> member, RealRange range) {
  return parsed(member, [range](std::string_view given) { return parse_real(given, range); });
}

inline SettingField reals(Member<std::vector<double>> member, RealRange range) {
  return parsed(member, [range](std::string_view given) { return parse_reals(given, range); });
}

inline SettingField text(Member<std::optional<std::string>> member) {
  return parsed(member, [](const std::string& given) { return given; });
}

// Each value is added to those before. `check` throws BadValue.
inline SettingField texts(Member<Texts> member, void (*check)(std::string_view) = nullptr) {
  const auto add = [=](TrainSettings& settings, const std::string& given) {
    if (check != nullptr) check(given);
    member(settings)->push_back(given);
  };
  return {
      .set = add, .get = [=](const TrainSettings& settings) { return value_of(member, settings); }, .repeats = true};
}

// A switch, which when on gives the member this value.
inline SettingField toggle(Member<bool> member, bool when_on = true) {
  const auto set = [=](TrainSettings& settings, const std::string& given) {
    *member(settings) = (parse_choice(given, {"true", "false"}) == 0) == when_on;
  };
  return {set, [=](const TrainSettings& settings) {
            return value_of(member, settings) == when_on ? Texts{"true"} : Texts{};
          }};
}

// The member holds a Value, or an optional one.
template <class T, class Value>
SettingField choice(Member<T> member, const Choices<Value>& choices) {
  const Texts words = words_of(choices);
  const auto set = [=](TrainSettings& settings, const std::string& given) {
    *member(settings) = choices[parse_choice(given, words)].second;
  };
  const auto get = [=](const TrainSettings& settings) {
    const std::optional<Value> value = value_of(member, settings);
    return value ? Texts{word_for(choices, *value)} : Texts{};
  };
  return {set, get, words};
}

}  // namespace circlet::fields
