// Matrices that stay in the form in which a file stores them, and are decoded a piece at a time.
#pragma once

#include <cstddef>

#include "kernels/rounding.h"

namespace circlet::kernels {

// Narrow codes share a byte, the earliest in its low bits, with no padding between rows.
enum class Packing { Int8, UInt8, Int4, UInt4, Int2, Float16, Float32 };

constexpr int bits_of(Packing type) {
  if (type == Packing::Int4 || type == Packing::UInt4) return 4;
  return type == Packing::Int2 ? 2 : type == Packing::Float16 ? 16 : type == Packing::Float32 ? 32 : 8;
}

constexpr bool is_unsigned(Packing type) { return type == Packing::UInt8 || type == Packing::UInt4; }

// Dense and row-major. A code stands for (code - zero point) * scale, rounded once; floats have no scales.
// The scale and the zero point of an element are at row * scale_stride + column / block:
//
//   one scale for     scale_stride       block
//   the matrix        0                  columns
//   each row          1                  columns
//   each column       0                  1
//   each block        blocks in a row    its length
struct PackedMatrix {
  Packing type = Packing::Int8;
  Index rows = 0, columns = 0;
  Index scale_stride = 0;
  Index block = 1;
  const std::byte* data = nullptr;
  const float* scales = nullptr;
  const float* zero_points = nullptr;  // whole numbers; null if all are 0
};

// Decodes a rectangle of the matrix into rows that are `stride` floats apart.
void unpack(const PackedMatrix& matrix, Range rows, Range columns, float* to, Index stride);

// For each x, how many steps above the least one its nearest step lies, as round_to_steps() finds it. There are at
// most 256 steps. As UInt8 with the zero point -steps.least, these unpack to what round_to_steps() gives. Returns false
// if there was a NaN, which no code stands for.
bool pack_steps(const Steps& steps, Index count, const float* x, std::uint8_t* codes);

}  // namespace circlet::kernels
