// Functions of one element.
#pragma once

#include "graph/graph.h"
#include "kernels/unary.h"

namespace circlet {

// Of a Real.
Value unary(kernels::Unary::Function function, Value x, float a = 0, float b = 0);
inline Value tanh(Value x) { return unary(kernels::Unary::Tanh, x); }
inline Value logistic(Value x) { return unary(kernels::Unary::Logistic, x); }

// Of either element type.
Value square(Value x);
Value affine(Value x, double scale, double offset = 0);
Value clamp(Value x, kernels::Clamp range);
inline Value operator-(Value x) { return affine(x, -1); }

// The gradient where y lies strictly between the bounds, and else 0.
Value gated(Value gradient, Value y, kernels::Clamp open);

// A Real becomes an Integer by truncating.
Value convert(Value x, Element element);

}  // namespace circlet
