// Functions of two or three elements, with NumPy's broadcasting.
#pragma once

#include <optional>

#include "graph/graph.h"
#include "kernels/binary.h"

namespace circlet {

// Nothing if the shapes do not broadcast.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

// The operands have one element type. So has the result, but for a comparison's, which is a bool.
Value binary(kernels::Binary function, Value a, Value b);

inline Value operator+(Value a, Value b) { return binary(kernels::Binary::Add, a, b); }
inline Value operator-(Value a, Value b) { return binary(kernels::Binary::Subtract, a, b); }
inline Value operator*(Value a, Value b) { return binary(kernels::Binary::Multiply, a, b); }
inline Value operator/(Value a, Value b) { return binary(kernels::Binary::Divide, a, b); }
inline Value maximum(Value a, Value b) { return binary(kernels::Binary::Maximum, a, b); }
inline Value minimum(Value a, Value b) { return binary(kernels::Binary::Minimum, a, b); }
inline Value equal(Value a, Value b) { return binary(kernels::Binary::Equal, a, b); }
inline Value less(Value a, Value b) { return binary(kernels::Binary::Less, a, b); }
inline Value less_equal(Value a, Value b) { return binary(kernels::Binary::LessEqual, a, b); }

Value select(Value condition, Value if_true, Value if_false);

}  // namespace circlet
