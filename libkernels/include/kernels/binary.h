// Elementwise functions of two operands.
#pragma once

#include <cstdint>

#include "kernels/loop.h"

namespace circlet::kernels {

// Comparisons give 1 or 0, in their operands' type.
enum class Binary {
  Add,
  Subtract,
  Multiply,
  Divide,
  SquaredDifference,
  Maximum,
  Minimum,
  Power,
  FloorDivide,
  FloorModulo,
  Atan2,
  Equal,
  NotEqual,
  Less,
  LessEqual,
};

// Loop operands: out, a, b. The output's innermost stride is 1 and an input's is 0 or 1. out may be an input that is
// not broadcast.
void binary(Binary function, const Loop& loop, float* out, const float* a, const float* b, Clamp clamp = {});

// Overflow wraps, Divide truncates, and dividing by 0 gives 0. There is no Atan2.
void binary(Binary function, const Loop& loop, std::int64_t* out, const std::int64_t* a, const std::int64_t* b);

// out = condition != 0 ? a : b. Loop operands: out, condition, a, b, with strides as for binary().
void select(const Loop& loop, float* out, const float* condition, const float* a, const float* b);
void select(const Loop& loop, std::int64_t* out, const float* condition, const std::int64_t* a, const std::int64_t* b);

}  // namespace circlet::kernels
