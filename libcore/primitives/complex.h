// Complex tensors, and their Fourier transform. Nodes know only reals, so a complex tensor is a value of [2, ...shape]:
// its real part, and then its imaginary part. Parts are read from where they came from, so the whole is seldom made.
#pragma once

#include "graph/graph.h"

namespace circlet {

enum class ComplexPart { Real, Imaginary };

Shape shape_with_parts(Shape shape);
// The parts have one shape.
Value complex_of(Value real, Value imaginary);
Value part_of(Value complex, ComplexPart part);

// From and to the files' layout, which is [...shape, 2].
Value complex_from_pairs(Value pairs);
Value pairs_of(Value complex);

// The transform over the last two axes of a real tensor, whose sizes are powers of two. Of the last axis it keeps the
// frequencies from 0 to half the size, since the others mirror those.
Value real_fourier_2d(Value x);

}  // namespace circlet
