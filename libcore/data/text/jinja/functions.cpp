// The functions that transformers gives a template, and the binding of any call's arguments.
#include <algorithm>

#include "base/one_of.h"
#include "data/text/jinja/builtins.h"
#include "data/text/jinja/printing.h"

namespace circlet::jinja {
namespace {

Value range_of(const Call& call, Budget& budget) {
  const auto [first, second, third, unused] = call.bind({"start", "stop", "step"}, 1);
  const Integer stop = (second ? second : first)->require_integer(), step = third ? third->require_integer() : 1;
  if (step == 0) refuse("a range's step is zero");
  Items items;
  for (Integer i = second ? first->require_integer() : 0; step > 0 ? i < stop : i > stop;) {
    budget.step();
    budget.make(item_bytes);
    items.emplace_back(i);
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return {std::move(items), ListKind::View};
}

Dict dict_of(const Call& call, Budget& budget) {
  if (call.positional() > 1) refuse("'{}' takes one dict at most", call.name);
  Dict dict;
  if (call.positional() == 1) {
    budget.make(call.arguments[0].own_bytes());
    dict = call.arguments[0].require_dict();
    budget.step(4 * dict.entries().size());
  }
  for (std::size_t i = 0; i < call.keywords.size(); ++i) {
    budget.make(2 * item_bytes + call.keywords[i].size());
    dict.set(call.keywords[i], call.arguments[call.positional() + i]);
  }
  return dict;
}

// A field at a time, since the C library would take a width of any size.
std::string formatted_time(std::string_view format, const std::tm& now, Budget& budget) {
  budget.step(format.size());
  std::string text;
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%') {
      text += format[i];
      continue;
    }
    const std::string field(format.substr(i, format.substr(i).starts_with("%-") ? 3 : 2));
    if (field.size() < 2 || std::string_view("aAbBdDeFHIjmMpRSTuwyY%").find(field.back()) == std::string_view::npos) {
      refuse("strftime_now supports only plain fields of the date and time, such as %d");
    }
    char written[32];
    text.append(written, std::strftime(written, sizeof written, field.c_str(), &now));
    i += field.size() - 1;
  }
  return text;
}

}  // namespace

Call::Bound Call::bind(std::initializer_list<std::string_view> parameters, std::size_t required) const {
  if (positional() > parameters.size()) refuse("'{}' with {} arguments is not supported", name, positional());
  Bound bound{};
  for (std::size_t i = 0; i < positional(); ++i) bound[i] = &arguments[i];
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    const auto place = static_cast<std::size_t>(std::ranges::find(parameters, keywords[i]) - parameters.begin());
    if (place == parameters.size()) refuse("the argument '{}' of '{}' is not supported", keywords[i], name);
    if (bound[place]) refuse("'{}' gets '{}' twice", name, keywords[i]);
    bound[place] = &arguments[positional() + i];
  }
  for (std::size_t i = 0; i < required; ++i) {
    if (!bound[i]) refuse("'{}' needs the argument '{}'", name, parameters.begin()[i]);
  }
  return bound;
}

bool is_builtin_function(std::string_view name) {
  return is_one_of(name, {"raise_exception", "strftime_now", "range", "dict", "namespace"});
}

Value call_function(const Call& call, const std::tm& now, std::deque<Namespace>& namespaces, Budget& budget) {
  if (call.name == "raise_exception") throw Fault(Fault::Kind::Raised, printed(*call.bind({"message"}, 1)[0], budget));
  if (call.name == "strftime_now") return formatted_time(call.bind({"format"}, 1)[0]->require_string(), now, budget);
  if (call.name == "range") return range_of(call, budget);
  if (call.name == "dict") return dict_of(call, budget);
  if (call.name != "namespace") refuse("the function '{}' is not supported", call.name);
  budget.make(item_bytes);
  const Dict first = dict_of(call, budget);
  return &namespaces.emplace_back(first.entries().begin(), first.entries().end());
}

}  // namespace circlet::jinja
