// Python's operators on values: arithmetic, comparisons, and reaching into a value.
#pragma once

#include "data/text/jinja/value.h"

namespace circlet::jinja {

// `name` is an operator as a template spells it, such as "//" or "in".
Value apply_operator(std::string_view name, const Value& left, const Value& right, Budget& budget);

bool are_equal(const Value& left, const Value& right, Budget& budget);
bool is_less(const Value& left, const Value& right, Budget& budget);

// Each gives an undefined value where the subject has none. That of an attribute refers to `name`.
Value attribute_of(const Value& subject, std::string_view name);
Value item_of(const Value& subject, const Value& key, Budget& budget);

Value slice_of(const Value& subject, const Value& start, const Value& stop, const Value& step, Budget& budget);

}  // namespace circlet::jinja
