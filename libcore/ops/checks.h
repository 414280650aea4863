// The checks that operators share. Each throws an Error that says what was expected and what was found.
#pragma once

#include <initializer_list>

#include "base/limits.h"
#include "ops/operator.h"

namespace circlet {

// The arguments are evaluated even when the condition holds: use `if` and fail() where they are costly.
template <class... Args>
void require(bool condition, Code code, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) fail(code, format, std::forward<Args>(args)...);
}

void require_type(const Operand& operand, std::initializer_list<TensorType> allowed);
void require_same_type(const Operand& operand, const Operand& like);
// INT32 or INT64.
void require_index_type(const Operand& operand);
// A float, or an integer with a scale.
void require_real(const Operand& operand);

void require_rank(const Operand& operand, int rank);
void require_rank(const Operand& operand, int least, int most);
void require_shape(const Operand& operand, const Shape& shape);
void require_element_count(const Operand& operand, Index count);

// Counts a negative axis from the end.
int axis_in(Index axis, int rank);
// An integer option that must be 1 or more.
Index positive_option(const Op& op, std::string_view name);

Shape broadcast_operands(const Operand& a, const Operand& b);

// The family with one input and one output of its type and shape.
void configure_like_input(Op& op);
// The same, for functions of real numbers.
void configure_real_function(Op& op);
// The family with two inputs that broadcast, and one output of their type.
void configure_broadcasting(Op& op);

}  // namespace circlet
