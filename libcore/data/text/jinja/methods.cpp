// Python's methods of strings and dicts. As in Jinja's sandbox, there is none that changes its subject.
#include <algorithm>
#include <limits>

#include "data/files/words.h"
#include "data/text/jinja/builtins.h"
#include "data/text/jinja/characters.h"
#include "data/text/jinja/operators.h"

namespace circlet::jinja {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

Integer most_times(const Value* count) {
  return is_given(count) && count->require_integer() >= 0 ? *count->integer() : std::numeric_limits<Integer>::max();
}

// The parts between the first `times` separators, or between runs of white space.
std::vector<std::string_view> split_text(std::string_view text, const Value* separator, Integer times, Budget& budget) {
  std::vector<std::string_view> parts;
  const auto add = [&](std::string_view part) {
    budget.step(2);
    budget.make(item_bytes + part.size());
    parts.push_back(part);
  };
  if (!is_given(separator)) {
    while (!(text = stripped(text, Ends::Left)).empty()) {
      std::size_t size = times-- > 0 ? 0 : text.size();
      for (auto rest = text.substr(size); !rest.empty() && !is_space(take_character(rest));)
        size = text.size() - rest.size();
      add(text.substr(0, size));
      text.remove_prefix(size);
    }
    return parts;
  }
  const std::string& mark = separator->require_string();
  if (mark.empty()) refuse("an empty separator is not supported");
  for (std::size_t at = find_text(text, mark); at != nowhere && times-- > 0; at = find_text(text, mark)) {
    add(text.substr(0, at));
    text.remove_prefix(at + mark.size());
  }
  add(text);
  return parts;
}

std::string joined_parts(const auto& parts, std::string_view between, Budget& budget) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    budget.make(between.size() + parts[i].size());
    if (i > 0) text += between;
    text += parts[i];
  }
  return text;
}

bool has_affix(std::string_view text, const Call& call, Budget& budget) {
  const Value& affix = *call.bind({"affix"}, 1)[0];
  const auto matches = [&](const Value& one) {
    budget.read(one.weight());
    return call.name == "startswith" ? text.starts_with(one.require_string()) : text.ends_with(one.require_string());
  };
  return affix.list() ? std::ranges::any_of(iterate(affix, budget)->items, matches) : matches(affix);
}

std::optional<Casing> casing_named(std::string_view name) {
  if (name == "lower") return Casing::Lower;
  if (name == "upper") return Casing::Upper;
  if (name == "capitalize") return Casing::Capitalized;
  if (name == "title") return Casing::Title;
  return std::nullopt;
}

std::optional<Value> string_method(const std::string& text, const Call& call, Budget& budget) {
  const std::string_view name = call.name;
  if (name == "startswith" || name == "endswith") return has_affix(text, call, budget);
  if (name == "strip" || name == "lstrip" || name == "rstrip") {
    const Value* listed = call.bind({"chars"})[0];
    const Ends ends = name == "strip" ? Ends::Both : name == "lstrip" ? Ends::Left : Ends::Right;
    const std::string_view kept = stripped(text, ends, is_given(listed) ? &listed->require_string() : nullptr);
    budget.step(text.size() - kept.size() + (listed ? listed->weight() : 0));
    return kept;
  }
  if (const auto casing = casing_named(name)) {
    call.bind({});
    budget.step(text.size());
    return recased(text, *casing);
  }
  budget.read(text.size());
  if (name == "split") {
    const auto given = call.bind({"sep", "maxsplit"});
    const auto parts = split_text(text, given[0], most_times(given[1]), budget);
    return Items(parts.begin(), parts.end());
  }
  if (name == "replace") {
    const auto given = call.bind({"old", "new", "count"}, 2);
    const Value old = given[0]->require_string();
    budget.read(old.weight());
    return joined_parts(split_text(text, &old, most_times(given[2]), budget), given[1]->require_string(), budget);
  }
  if (name == "find") {
    const std::size_t at = find_text(text, call.bind({"sub"}, 1)[0]->require_string());
    return at == nowhere ? Value(Integer{-1}) : count_value(count_characters(std::string_view(text).substr(0, at)));
  }
  if (name == "count") {
    const Value part = call.bind({"sub"}, 1)[0]->require_string();
    budget.read(part.weight());
    return count_value(split_text(text, &part, most_times(nullptr), budget).size() - 1);
  }
  if (name == "join") {
    const auto list = iterate(*call.bind({"iterable"}, 1)[0], budget);
    std::vector<std::string_view> parts;
    parts.reserve(list->items.size());
    for (const Value& item : list->items) parts.emplace_back(item.require_string());
    return joined_parts(parts, text, budget);
  }
  return std::nullopt;
}

std::optional<Value> dict_method(const Value& subject, const Call& call, Budget& budget) {
  if (call.name == "get") {
    const auto given = call.bind({"key", "default"}, 1);
    Value found = item_of(subject, *given[0], budget);
    if (found.as<Undefined>()) return given[1] ? *given[1] : Value(None{});
    return found;
  }
  if (call.name != "items" && call.name != "keys" && call.name != "values") return std::nullopt;
  call.bind({});
  Items items = pairs_of(*subject.dict(), budget);
  if (call.name != "items") {
    for (Value& pair : items) pair = Value(pair.list()->items[call.name == "keys" ? 0 : 1]);
  }
  return Value(std::move(items), ListKind::View);
}

}  // namespace

Value call_method(const Value& subject, const Call& call, Budget& budget) {
  subject.require_defined();
  if (subject.is_markup()) refuse("the method '{}' after 'safe' is not supported", call.name);
  std::optional<Value> result;
  if (subject.string()) result = string_method(*subject.string(), call, budget);
  if (subject.dict()) result = dict_method(subject, call, budget);
  if (!result) refuse("the method '{}' of {} is not supported", call.name, subject.type_name());
  return std::move(*result);
}

}  // namespace circlet::jinja
