// A template's values, which behave as Python's do. All but namespaces are immutable, so a copy shares its content.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "data/text/jinja/budget.h"

namespace circlet::jinja {

class Value;
class Dict;
struct List;
struct Statement;

using Integer = std::int64_t;
using Items = std::vector<Value>;
// It belongs to its rendering and not to a value, so one that holds itself does no harm.
using Namespace = std::map<std::string, Value, std::less<>>;

struct Undefined {
  std::string_view name;    // for messages; in the template's syntax tree
  bool is_as_none = false;  // is also equal to none
};
struct None {};
struct Function {
  std::string_view name;
  const Statement* macro = nullptr;  // else it is built in
};
// The variable `loop`.
struct Loop {
  std::shared_ptr<const List> list;
  std::size_t index = 0;
};

// A view is a range or a dict's items. A generator is what `map` and `select` give: true even if it is empty.
enum class ListKind { List, Tuple, View, Generator };

class Value {
 public:
  Value() = default;
  Value(Undefined undefined) : held_(undefined) {}
  Value(None none) : held_(none) {}
  Value(bool truth) : held_(truth) {}
  Value(Integer number) : held_(number) {}
  Value(double number) : held_(number) {}
  Value(std::string text) : held_(std::make_shared<const std::string>(std::move(text))) {}
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(Items items, ListKind kind = ListKind::List);
  Value(Dict dict);
  Value(Namespace* variables) : held_(variables) {}
  Value(Function function) : held_(function) {}
  Value(Loop loop) : held_(std::move(loop)) {}

  // What the filter `safe` gives: a string that escapes, as HTML, any other that is added to it.
  static Value markup(std::string text) {
    Value value(std::move(text));
    value.is_markup_ = true;
    return value;
  }
  bool is_markup() const { return is_markup_; }

  // Each is null for a value of another type.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&held_);
  }
  const std::string* string() const { return shared<std::string>(); }
  const List* list() const { return shared<List>(); }
  const Dict* dict() const { return shared<Dict>(); }
  // A bool is a number too.
  std::optional<Integer> integer() const;
  std::optional<double> number() const;

  // Each refuses a value of another type.
  const std::string& require_string() const;
  Integer require_integer() const;
  const Dict& require_dict() const;
  void require_defined() const;

  bool is_true() const;
  bool is_none() const { return as<None>() || (as<Undefined>() && as<Undefined>()->is_as_none); }
  // With its article: "a string".
  std::string_view type_name() const;
  // Its bytes, counting a shared part wherever it appears, which bounds the work of comparing or printing it.
  std::size_t weight() const;
  // Its bytes without those of the values in it.
  std::size_t own_bytes() const;
  int depth() const;

 private:
  template <class T>
  const T* shared() const {
    const auto* pointer = as<std::shared_ptr<const T>>();
    return pointer ? pointer->get() : nullptr;
  }

  std::variant<Undefined, None, bool, Integer, double, std::shared_ptr<const std::string>, std::shared_ptr<const List>,
               std::shared_ptr<const Dict>, Namespace*, Function, Loop>
      held_;
  bool is_markup_ = false;
};

// About what a value in a list takes, with its allocation.
inline constexpr std::size_t item_bytes = 64;

struct Extent {
  std::size_t weight = 0;
  int depth = 1;
  // Refuses to grow past the limits.
  void add(const Value& part);
};

struct List {
  Items items;
  ListKind kind = ListKind::List;
  Extent extent;
};

// Its keys are strings, in the order of their first use.
class Dict {
 public:
  void set(const std::string& key, Value value);
  const Value* find(std::string_view key) const;
  const std::vector<std::pair<std::string, Value>>& entries() const { return entries_; }
  const Extent& extent() const { return extent_; }

 private:
  std::vector<std::pair<std::string, Value>> entries_;
  std::map<std::string, std::size_t, std::less<>> places_;
  Extent extent_;
};

inline Value count_value(std::size_t count) { return static_cast<Integer>(count); }

// What `for` goes through: a list's items, a dict's keys, a string's characters, and nothing of an undefined value.
std::shared_ptr<const List> iterate(const Value& value, Budget& budget);

// A dict's keys with their values, as tuples.
Items pairs_of(const Dict& dict, Budget& budget);

}  // namespace circlet::jinja
