#include "data/text/jinja/value.h"

#include <algorithm>

#include "data/text/jinja/characters.h"

namespace circlet::jinja {
namespace {

std::shared_ptr<const List> make_list(Items items, ListKind kind) {
  Extent extent;
  for (const Value& item : items) extent.add(item);
  return std::make_shared<const List>(List{std::move(items), kind, extent});
}

[[noreturn]] void refuse_type(const Value& found, std::string_view expected) {
  found.require_defined();
  refuse("expected {}, found {}", expected, found.type_name());
}

}  // namespace

Value::Value(Items items, ListKind kind) : held_(make_list(std::move(items), kind)) {}
Value::Value(Dict dict) : held_(std::make_shared<const Dict>(std::move(dict))) {}

std::optional<Integer> Value::integer() const {
  if (const bool* truth = as<bool>()) return *truth ? 1 : 0;
  if (const Integer* whole = as<Integer>()) return *whole;
  return std::nullopt;
}

std::optional<double> Value::number() const {
  if (const double* real = as<double>()) return *real;
  if (const auto whole = integer()) return static_cast<double>(*whole);
  return std::nullopt;
}

const std::string& Value::require_string() const {
  if (const std::string* text = string()) return *text;
  refuse_type(*this, "a string");
}

Integer Value::require_integer() const {
  if (const auto whole = integer()) return *whole;
  refuse_type(*this, "an integer");
}

const Dict& Value::require_dict() const {
  if (const Dict* entries = dict()) return *entries;
  refuse_type(*this, "a dict");
}

void Value::require_defined() const {
  const auto* undefined = as<Undefined>();
  if (!undefined) return;
  if (undefined->name.empty()) refuse("a value is undefined");
  refuse("'{}' is undefined", undefined->name);
}

bool Value::is_true() const {
  if (const auto real = number()) return *real != 0;
  if (string()) return !string()->empty();
  if (list()) return list()->kind == ListKind::Generator || !list()->items.empty();
  if (dict()) return !dict()->entries().empty();
  return !as<Undefined>() && !as<None>();
}

std::string_view Value::type_name() const {
  constexpr std::string_view lists[] = {"a list", "a tuple", "a range or view", "a generator"};
  constexpr std::string_view names[] = {
      "an undefined value", "none",       "a boolean", "an integer", "a float", "a string", "a list", "a dict",
      "a namespace",        "a function", "a loop"};
  return list() ? lists[static_cast<int>(list()->kind)] : names[held_.index()];
}

std::size_t Value::weight() const {
  if (list()) return list()->extent.weight;
  if (dict()) return dict()->extent().weight;
  return own_bytes();
}

std::size_t Value::own_bytes() const {
  if (string()) return string()->size();
  if (list()) return item_bytes * (1 + list()->items.size());
  if (!dict()) return 0;
  std::size_t bytes = item_bytes;
  for (const auto& entry : dict()->entries()) bytes += 2 * (item_bytes + entry.first.size());
  return bytes;
}

int Value::depth() const {
  if (const Loop* loop = as<Loop>()) return loop->list->extent.depth + 1;
  if (list()) return list()->extent.depth;
  return dict() ? dict()->extent().depth : 0;
}

void Extent::add(const Value& part) {
  check_size(weight += item_bytes + part.weight());
  check_depth(depth = std::max(depth, part.depth() + 1));
}

void Dict::set(const std::string& key, Value value) {
  extent_.weight += item_bytes + key.size();
  extent_.add(value);
  const auto [place, is_new] = places_.try_emplace(key, entries_.size());
  if (is_new) entries_.emplace_back(key, Value());
  entries_[place->second].second = std::move(value);
}

const Value* Dict::find(std::string_view key) const {
  const auto place = places_.find(key);
  return place == places_.end() ? nullptr : &entries_[place->second].second;
}

std::shared_ptr<const List> iterate(const Value& value, Budget& budget) {
  if (const auto* list = value.as<std::shared_ptr<const List>>()) {
    budget.step((*list)->items.size());
    return *list;
  }
  Items items;
  if (const std::string* text = value.string()) {
    budget.make(text->size() * 2 * item_bytes);
    for (std::string_view rest = *text; !rest.empty();) items.emplace_back(take_character(rest));
  } else if (const Dict* dict = value.dict()) {
    budget.make(value.own_bytes());
    for (const auto& entry : dict->entries()) items.emplace_back(entry.first);
  } else if (!value.as<Undefined>()) {
    refuse("cannot iterate over {}", value.type_name());
  }
  budget.step(items.size());
  return make_list(std::move(items), ListKind::List);
}

Items pairs_of(const Dict& dict, Budget& budget) {
  Items pairs;
  for (const auto& [key, value] : dict.entries()) {
    budget.make(4 * item_bytes + key.size());
    budget.step(4);
    pairs.emplace_back(Items{key, value}, ListKind::Tuple);
  }
  return pairs;
}

}  // namespace circlet::jinja
