#pragma once

#include <string>

#include "graph/shape.h"
#include "graph/tensor_type.h"

namespace circlet {

// What a .npy file holds ahead of its little-endian, row-major elements. Throws if NumPy has no such type.
std::string npy_header(TensorType type, const Shape& shape);

}  // namespace circlet
