// Reductions.
#pragma once

#include <cstdint>

#include "kernels/loop.h"

namespace circlet::kernels {

enum class Reduction { Sum, Product, Maximum, Minimum };

// Combines each input element into the output's present value, in an order that depends on the loop alone.
// Loop operands: out, in. Any strides: with no 0 among the output's, a Sum is a strided `out += in`.
void reduce(Reduction reduction, const Loop& loop, float* out, const float* in);
void reduce(Reduction reduction, const Loop& loop, std::int64_t* out, const std::int64_t* in);

// out += a * b, without storing the products. Loop operands: out, a, b. Each innermost stride is 0 or 1.
void sum_products(const Loop& loop, float* out, const float* a, const float* b);

// Of the elementwise sum of `arrays` arrays, from element `first` on.
double sum_of_squares(const float* const* addends, int arrays, Index first, Index count);

}  // namespace circlet::kernels
