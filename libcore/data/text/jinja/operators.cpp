#include "data/text/jinja/operators.h"

#include <algorithm>

#include "base/one_of.h"
#include "data/text/jinja/characters.h"
#include "data/text/jinja/printing.h"

namespace circlet::jinja {
namespace {

[[noreturn]] void refuse_operands(std::string_view name, const Value& left, const Value& right) {
  left.require_defined();
  right.require_defined();
  refuse("'{}' between {} and {} is not supported", name, left.type_name(), right.type_name());
}

bool are_like_lists(const Value& left, const Value& right) {
  return left.list() && right.list() && left.list()->kind == right.list()->kind;
}

Value integer_arithmetic(std::string_view name, Integer a, Integer b) {
  Integer result = 0;
  bool overflows = false;
  if (name == "+") {
    overflows = __builtin_add_overflow(a, b, &result);
  } else if (name == "-") {
    overflows = __builtin_sub_overflow(a, b, &result);
  } else if (name == "*") {
    overflows = __builtin_mul_overflow(a, b, &result);
  } else if (b == -1) {
    overflows = name == "//" && __builtin_mul_overflow(a, b, &result);
  } else {
    const Integer borrow = a % b != 0 && (a < 0) != (b < 0) ? 1 : 0;  // Python rounds down
    result = name == "//" ? a / b - borrow : a % b + borrow * b;
  }
  if (overflows) refuse("integers beyond 64 bits are not supported");
  return result;
}

Value arithmetic(std::string_view name, const Value& left, const Value& right) {
  if (!left.number() || !right.number() || name == "**") refuse_operands(name, left, right);
  const double a = *left.number(), b = *right.number();
  if (b == 0 && is_one_of(name, {"/", "//", "%"})) refuse("division by zero");
  if (name == "/") return a / b;
  if (left.integer() && right.integer()) return integer_arithmetic(name, *left.integer(), *right.integer());
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  refuse_operands(name, left, right);
}

Value repeated(const std::string& text, Integer times, Budget& budget) {
  std::string result;
  for (Integer i = 0; i < times && !text.empty(); ++i) {
    budget.step();
    budget.make(text.size());
    result += text;
  }
  return result;
}

std::string as_html(const Value& value, Budget& budget) {
  const std::string& text = value.require_string();
  if (value.is_markup()) return text;
  constexpr std::string_view entities[] = {"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"};
  budget.make(text.size() * entities[0].size());
  budget.step(text.size());
  std::string html;
  for (const char& c : text) {
    const std::size_t at = std::string_view("&<>'\"").find(c);
    html += at == std::string_view::npos ? std::string_view(&c, 1) : entities[at];
  }
  return html;
}

bool is_within(const Value& part, const Value& whole, Budget& budget) {
  if (const std::string* text = whole.string()) {
    budget.read(text->size());
    return find_text(*text, part.require_string()) != std::string_view::npos;
  }
  if (whole.dict()) return !item_of(whole, part, budget).as<Undefined>();
  const auto list = iterate(whole, budget);
  return std::ranges::any_of(list->items, [&](const Value& item) { return are_equal(part, item, budget); });
}

Value attribute_of_loop(const Loop& loop, std::string_view name) {
  const Items& items = loop.list->items;
  const std::size_t after = items.size() - loop.index - 1;
  if (name == "index0") return count_value(loop.index);
  if (name == "index") return count_value(loop.index + 1);
  if (name == "first") return loop.index == 0;
  if (name == "last") return after == 0;
  if (name == "length") return count_value(items.size());
  if (name == "revindex0") return count_value(after);
  if (name == "revindex") return count_value(after + 1);
  if (name == "depth0" || name == "depth") return count_value(name == "depth" ? 1 : 0);
  if (name == "previtem" && loop.index > 0) return items[loop.index - 1];
  if (name == "nextitem" && after > 0) return items[loop.index + 1];
  return Undefined{name};
}

}  // namespace

bool are_equal(const Value& left, const Value& right, Budget& budget) {
  budget.step();
  if (left.string() && right.string()) {
    budget.read(std::min(left.weight(), right.weight()));
    return *left.string() == *right.string();
  }
  if (left.integer() && right.integer()) return left.integer() == right.integer();
  if (left.number() && right.number()) return left.number() == right.number();
  if (are_like_lists(left, right)) {
    return std::ranges::equal(left.list()->items, right.list()->items,
                              [&](const Value& a, const Value& b) { return are_equal(a, b, budget); });
  }
  if (left.dict() && right.dict()) {
    return left.dict()->entries().size() == right.dict()->entries().size() &&
           std::ranges::all_of(left.dict()->entries(), [&](const auto& entry) {
             budget.read(entry.first.size());
             const Value* other = right.dict()->find(entry.first);
             return other && are_equal(entry.second, *other, budget);
           });
  }
  if (left.is_none() && right.is_none()) return true;
  if (left.type_name() != right.type_name()) return false;
  if (!left.as<Undefined>()) refuse_operands("==", left, right);
  return true;
}

bool is_less(const Value& left, const Value& right, Budget& budget) {
  budget.step();
  if (left.integer() && right.integer()) return *left.integer() < *right.integer();
  if (left.number() && right.number()) return *left.number() < *right.number();
  if (!left.string() || !right.string()) refuse_operands("<", left, right);
  budget.read(std::min(left.weight(), right.weight()));
  return *left.string() < *right.string();
}

Value apply_operator(std::string_view name, const Value& left, const Value& right, Budget& budget) {
  if (name == "+" && (left.is_markup() || right.is_markup()))
    return Value::markup(as_html(left, budget) + as_html(right, budget));
  if (name == "+" && left.string() && right.string()) return *left.string() + *right.string();
  if (name == "==" || name == "!=") return are_equal(left, right, budget) == (name == "==");
  if (name == "<" || name == "<=")
    return is_less(left, right, budget) || (name == "<=" && are_equal(left, right, budget));
  if (name == ">" || name == ">=")
    return is_less(right, left, budget) || (name == ">=" && are_equal(left, right, budget));
  if (name == "in" || name == "not in") return is_within(left, right, budget) == (name == "in");
  if (name == "~") return printed(left, budget) + printed(right, budget);
  if (name == "+" && are_like_lists(left, right)) {
    Items items = left.list()->items;
    items.insert(items.end(), right.list()->items.begin(), right.list()->items.end());
    return {std::move(items), left.list()->kind};
  }
  if (name == "*" && left.string() && right.integer()) return repeated(*left.string(), *right.integer(), budget);
  if (name == "*" && left.integer() && right.string()) return repeated(*right.string(), *left.integer(), budget);
  return arithmetic(name, left, right);
}

Value attribute_of(const Value& subject, std::string_view name) {
  subject.require_defined();
  if (const Dict* dict = subject.dict()) {
    // In Jinja a method hides the entry of its name, as it does the "items" of a JSON schema.
    if (is_one_of(name, {"items", "keys", "values", "get", "copy"})) return Function{name};
    if (const Value* value = dict->find(name)) return *value;
  } else if (const auto* variables = subject.as<Namespace*>()) {
    if (const auto found = (*variables)->find(name); found != (*variables)->end()) return found->second;
  } else if (const Loop* loop = subject.as<Loop>()) {
    return attribute_of_loop(*loop, name);
  }
  return Undefined{name};
}

Value item_of(const Value& subject, const Value& key, Budget& budget) {
  subject.require_defined();
  if (const std::string* name = key.string()) {
    budget.read(name->size());
    if (const Dict* dict = subject.dict()) return dict->find(*name) ? *dict->find(*name) : Value();
    Value found = attribute_of(subject, *name);
    if (found.as<Undefined>()) return {};  // its name would not outlive the key
    return found;
  }
  const List* list = subject.list();
  if (!key.integer() || (!subject.string() && !list) || (list && list->kind == ListKind::Generator)) return {};
  const Integer index = *key.integer();
  if (list) {
    const Integer size = std::ssize(list->items);
    return index < -size || index >= size ? Value() : list->items[index < 0 ? index + size : index];
  }
  if (index >= std::ssize(*subject.string())) return {};
  Value character = slice_of(subject, index, index == -1 ? Value(None{}) : Value(index + 1), None{}, budget);
  if (!character.is_true()) return {};
  return character;
}

Value slice_of(const Value& subject, const Value& start, const Value& stop, const Value& step, Budget& budget) {
  subject.require_defined();
  if (subject.is_markup()) refuse("a slice after 'safe' is not supported");
  const List* list = subject.list();
  if (!subject.string() && (!list || list->kind == ListKind::Generator)) refuse("cannot slice {}", subject.type_name());
  std::vector<std::string_view> characters;
  if (!list) {
    budget.step(subject.weight() / 2);
    check_size(subject.weight() * sizeof(std::string_view));
    for (std::string_view rest = *subject.string(); !rest.empty();) characters.push_back(take_character(rest));
  }
  const Integer size = list ? std::ssize(list->items) : std::ssize(characters);
  const Integer stride = step.as<None>() ? 1 : std::clamp(step.require_integer(), -size - 1, size + 1);
  if (stride == 0) refuse("a slice's step is zero");
  const Integer lowest = stride > 0 ? 0 : -1, highest = lowest + size;
  const auto place = [&](const Value& bound, bool is_low) {
    if (bound.as<None>()) return is_low ? lowest : highest;
    const Integer index = bound.require_integer();
    return std::clamp(index < 0 ? index + size : index, lowest, highest);
  };
  Items items;
  std::string text;
  const Integer end = place(stop, stride < 0);
  for (Integer i = place(start, stride > 0); stride > 0 ? i < end : i > end; i += stride) {
    if (list) {
      items.push_back(list->items[i]);
    } else {
      text += characters[i];
    }
  }
  return list ? Value(std::move(items), list->kind) : Value(std::move(text));
}

}  // namespace circlet::jinja
