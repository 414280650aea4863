// All that a template can call: filters, tests, the methods of strings and dicts, and a few functions.
#pragma once

#include <array>
#include <ctime>
#include <deque>
#include <initializer_list>
#include <span>

#include "data/text/jinja/value.h"

namespace circlet::jinja {

struct Call {
  std::string_view name;
  Items arguments;                        // without a filter's, test's or method's subject
  std::span<const std::string> keywords;  // of the last arguments

  std::size_t positional() const { return arguments.size() - keywords.size(); }

  // The arguments in the order of these parameters, of which the first `required` must be given; null for the others.
  // It refuses any further argument, so none is ever ignored.
  using Bound = std::array<const Value*, 4>;
  Bound bind(std::initializer_list<std::string_view> parameters, std::size_t required = 0) const;
};

inline bool is_given(const Value* argument) { return argument && !argument->as<None>(); }
inline bool is_on(const Value* argument) { return argument && argument->is_true(); }

// Each refuses a name that it does not know.
Value apply_filter(const Value& subject, const Call& call, Budget& budget);
bool passes_test(const Value& subject, const Call& call, Budget& budget);
Value call_method(const Value& subject, const Call& call, Budget& budget);

bool is_builtin_function(std::string_view name);
// A new namespace is kept in `namespaces`.
Value call_function(const Call& call, const std::tm& now, std::deque<Namespace>& namespaces, Budget& budget);

}  // namespace circlet::jinja
