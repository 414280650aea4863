// Jinja's filters: what follows `|`. `tojson` is that of transformers.
#include <algorithm>
#include <cmath>

#include "base/one_of.h"
#include "base/spelled_number.h"
#include "data/files/words.h"
#include "data/text/jinja/builtins.h"
#include "data/text/jinja/characters.h"
#include "data/text/jinja/operators.h"
#include "data/text/jinja/printing.h"

namespace circlet::jinja {
namespace {

// A width or a string.
std::string indentation(const Value& given, Budget& budget) {
  return printed(given.string() ? given : apply_operator("*", " ", given.require_integer(), budget), budget);
}

Value to_json(const Value& subject, const Call& call, Budget& budget) {
  const auto [is_ascii, indent, separators, sorts] = call.bind({"ensure_ascii", "indent", "separators", "sort_keys"});
  JsonStyle style;
  style.is_ascii = is_on(is_ascii);
  style.sorts_keys = is_on(sorts);
  if (is_given(indent)) {
    style.indent = indentation(*indent, budget);
    style.comma = ",";
  }
  if (is_given(separators)) {
    const auto both = iterate(*separators, budget);
    if (both->items.size() != 2) refuse("'tojson' needs two separators");
    budget.read(separators->weight());
    style.comma = both->items[0].require_string();
    style.colon = both->items[1].require_string();
  }
  return json_text(subject, style, budget);
}

Value indented(const Value& subject, const Call& call, Budget& budget) {
  const auto [width, first, blank, unused] = call.bind({"width", "first", "blank"});
  const Value margin = width ? indentation(*width, budget) : "    ";
  std::string text;
  if (is_on(first)) print(margin, text, budget);
  budget.step(subject.weight());
  for (std::string_view rest = subject.require_string(); !rest.empty();) {
    if (rest.starts_with("\r\n")) rest.remove_prefix(1);
    const std::string_view character = take_character(rest);
    const auto ends_line = [](std::string_view one) {
      return is_one_of(one, {"\n", "\r", "\v", "\f", "\x1c", "\x1d", "\x1e", "\xc2\x85", "\u2028", "\u2029"});
    };
    text += ends_line(character) ? "\n" : character;
    std::string_view ahead = rest;
    if (ends_line(character) && (is_on(blank) || (!ahead.empty() && !ends_line(take_character(ahead))))) {
      print(margin, text, budget);
    }
  }
  return text;
}

// Unlike the method, it starts a word only after white space, a hyphen or a bracket.
Value titled(std::string_view text, Budget& budget) {
  budget.step(text.size());
  std::string result;
  for (bool starts_word = true; !text.empty();) {
    const std::string_view character = take_character(text);
    result += recased(character, starts_word ? Casing::Upper : Casing::Lower);
    starts_word = is_space(character) || is_one_of(character, {"-", "(", "{", "[", "<"});
  }
  return result;
}

Value to_integer(const Value& subject, Budget& budget) {
  subject.require_defined();
  if (const auto whole = subject.integer()) return *whole;
  if (const auto real = subject.number(); real && std::abs(*real) < 0x1p63) return static_cast<Integer>(*real);
  if (subject.as<None>()) return Integer{0};
  budget.step(subject.weight());
  const std::optional<Integer> spelled = spelled_number<Integer>(stripped(subject.require_string(), Ends::Both));
  if (!spelled) refuse("'int' supports only strings of digits");
  return *spelled;
}

Value length_of(const Value& subject, Budget& budget) {
  if (const std::string* text = subject.string()) {
    budget.read(text->size());
    return count_value(count_characters(*text));
  }
  if (subject.list()) return count_value(subject.list()->items.size());
  return count_value(subject.dict() ? subject.dict()->entries().size() : iterate(subject, budget)->items.size());
}

// By a path such as "function.name", or by an index.
Value part_of(Value item, const Value* path, Budget& budget) {
  if (!is_given(path)) return item;
  if (!path->string()) return item_of(item, *path, budget);
  const Value keys = call_method(*path, {"split", {"."}, {}}, budget);
  for (const Value& key : keys.list()->items) {
    const bool is_index = key.is_true() && key.string()->find_first_not_of("0123456789") == std::string::npos;
    item = item_of(item, is_index ? to_integer(key, budget) : key, budget);
  }
  return item;
}

// The call of the test or filter that the argument at `place` names, with the arguments after it.
Call inner_call(const Call& call, std::size_t place) {
  const auto name = call.arguments.begin() + static_cast<std::ptrdiff_t>(place);
  return {name->require_string(), Items(name + 1, call.arguments.end()), call.keywords};
}

Value selected(const Items& items, const Call& call, Budget& budget) {
  const std::size_t test_place = call.name.ends_with("attr") ? 1 : 0;
  if (call.positional() < test_place) refuse("'{}' needs an attribute", call.name);
  const bool has_test = call.positional() > test_place;
  const Call test = has_test ? inner_call(call, test_place) : Call{};
  Items kept;
  for (const Value& item : items) {
    const Value tested = part_of(item, test_place > 0 ? call.arguments.data() : nullptr, budget);
    const bool passes = has_test ? passes_test(tested, test, budget) : tested.is_true();
    if (passes == call.name.starts_with("select")) kept.push_back(item);
  }
  return {std::move(kept), ListKind::Generator};
}

Value mapped(Items items, const Call& call, Budget& budget) {
  if (call.positional() == 0) {
    const auto given = call.bind({"attribute", "default"}, 1);
    for (Value& item : items) {
      item = part_of(item, given[0], budget);
      if (item.as<Undefined>() && is_given(given[1])) item = *given[1];
    }
  } else {
    const Call filter = inner_call(call, 0);
    if (filter.name == "map") refuse("'map' of 'map' is not supported");
    for (Value& item : items) {
      item = apply_filter(item, filter, budget);
      budget.make(item.own_bytes());
    }
  }
  return {std::move(items), ListKind::Generator};
}

Value joined_items(const Items& items, const Call& call, Budget& budget) {
  const auto given = call.bind({"d", "attribute"});
  std::string text;
  for (const Value& item : items) {
    if (given[0] && &item != items.data()) print(*given[0], text, budget);
    print(part_of(item, given[1], budget), text, budget);
  }
  return text;
}

Value sort_key(const Value& item, const Value* path, const Value* minds_case, Budget& budget) {
  Value key = part_of(item, path, budget);
  if (!key.string() || is_on(minds_case)) return key;
  budget.make(key.own_bytes());
  return call_method(key, {"lower", {}, {}}, budget);
}

Value sorted_items(const Items& items, const Value* path, const Value* minds_case, bool descends, Budget& budget) {
  const auto precedes = [&](const Value& a, const Value& b) {
    return is_less(descends ? b : a, descends ? a : b, budget);
  };
  std::multimap<Value, const Value*, decltype(precedes)> keyed(precedes);  // equal keys keep their order
  for (const Value& item : items) keyed.emplace(sort_key(item, path, minds_case, budget), &item);
  Items result;
  result.reserve(items.size());
  for (const auto& entry : keyed) result.push_back(*entry.second);
  return result;
}

Value unique_items(const Items& items, const Call& call, Budget& budget) {
  const auto given = call.bind({"case_sensitive", "attribute"});
  Items keys, kept;
  for (const Value& item : items) {
    Value key = sort_key(item, given[1], given[0], budget);
    if (std::ranges::any_of(keys, [&](const Value& seen) { return are_equal(seen, key, budget); })) continue;
    keys.push_back(std::move(key));
    kept.push_back(item);
  }
  return {std::move(kept), ListKind::Generator};
}

std::optional<Value> filter_with_arguments(const Value& subject, const Call& call, Budget& budget) {
  const std::string_view name = call.name;
  if (name == "trim") return call_method(printed(subject, budget), {"strip", call.arguments, call.keywords}, budget);
  if (is_one_of(name, {"lower", "upper", "capitalize", "replace"}))
    return call_method(printed(subject, budget), call, budget);
  if (name == "tojson") return to_json(subject, call, budget);
  if (name == "indent") return indented(subject, call, budget);
  if (name == "default" || name == "d") {
    const auto given = call.bind({"default_value", "boolean"});
    if (!subject.as<Undefined>() && (subject.is_true() || !is_on(given[1]))) return subject;
    return given[0] ? *given[0] : Value("");
  }
  if (is_one_of(name, {"select", "reject", "selectattr", "rejectattr", "map"})) {
    if (!subject.is_true()) return Value(Items(), ListKind::Generator);
    const auto list = iterate(subject, budget);
    return name == "map" ? mapped(list->items, call, budget) : selected(list->items, call, budget);
  }
  if (name == "join") return joined_items(iterate(subject, budget)->items, call, budget);
  if (name == "unique") return unique_items(iterate(subject, budget)->items, call, budget);
  if (name == "sort") {
    const auto given = call.bind({"reverse", "case_sensitive", "attribute"});
    return sorted_items(iterate(subject, budget)->items, given[2], given[1], is_on(given[0]), budget);
  }
  if (name == "dictsort") {
    const auto given = call.bind({"case_sensitive", "by", "reverse"});
    const Value place = count_value(given[1] && given[1]->require_string() == "value" ? 1 : 0);
    return sorted_items(pairs_of(subject.require_dict(), budget), &place, given[0], is_on(given[2]), budget);
  }
  return std::nullopt;
}

Value plain_filter(const Value& subject, std::string_view name, Budget& budget) {
  if (name == "length" || name == "count") return length_of(subject, budget);
  if (name == "safe" || (name == "string" && subject.is_markup())) return Value::markup(printed(subject, budget));
  if (name == "string") return printed(subject, budget);
  if (name == "float" && subject.number()) return *subject.number();
  if (name == "title") return titled(printed(subject, budget), budget);
  if (name == "int") return to_integer(subject, budget);
  if (name == "abs")
    return is_less(subject, Integer{0}, budget) ? apply_operator("-", Integer{0}, subject, budget) : subject;
  if (name == "items") {
    return {subject.as<Undefined>() ? Items() : pairs_of(subject.require_dict(), budget), ListKind::Generator};
  }
  if (name == "reverse" && subject.string()) return slice_of(subject, None{}, None{}, Integer{-1}, budget);
  if (!is_one_of(name, {"list", "reverse", "first", "last"})) refuse("the filter '{}' is not supported", name);
  const auto list = iterate(subject, budget);
  const Items& items = list->items;
  if (name == "list") return items;
  if (name == "reverse") return {Items(items.rbegin(), items.rend()), ListKind::Generator};
  if (items.empty()) return {};
  return name == "first" ? items.front() : items.back();
}

}  // namespace

Value apply_filter(const Value& subject, const Call& call, Budget& budget) {
  if (subject.is_markup() && !is_one_of(call.name, {"safe", "string", "tojson", "length", "default"})) {
    refuse("the filter '{}' after 'safe' is not supported", call.name);
  }
  if (auto result = filter_with_arguments(subject, call, budget)) return std::move(*result);
  Value result = plain_filter(subject, call.name, budget);
  call.bind({});
  return result;
}

}  // namespace circlet::jinja
