// The header of NumPy's .npy format.
#pragma once

#include <string>
#include <string_view>

#include "base/shape.h"
#include "model/tensor_type.h"

namespace circlet {

// What a .npy file holds ahead of its little-endian, row-major elements. Throws if NumPy has no such type.
std::string npy_header(TensorType type, const Shape& shape);

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr Index longest_npy_header = 1 << 16;

struct NpyHeader {
  TensorType type = TensorType::Float32;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
  Index bytes = 0;  // of the header itself
};

// Reads a header of version 1 to 3 from the start of a file. Throws Error, naming `path`.
NpyHeader parse_npy_header(std::string_view start, const std::string& path);

}  // namespace circlet
