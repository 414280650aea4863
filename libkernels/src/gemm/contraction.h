// The one loop nest behind matrix products and all three passes of a convolution:
//
//   c[row, column] = epilogue(sum over depth of a[row, depth] * b[depth, column])
//
// Rows and depth each span up to three strided axes, so a window over an image is read where it lies, with no copy.
// Columns are contiguous in b and c.
#pragma once

#include <array>

#include "kernels/common.h"

namespace circlet::kernels {

struct Stride {
  Index extent = 1;
  Index in_a = 0;
  Index in_other = 0;  // in c for rows, and in b for depth
};

// Outermost first.
using Nest = std::array<Stride, 3>;

constexpr Nest single_axis(Stride axis) { return {Stride{}, Stride{}, axis}; }

// The same walk, with the longest innermost axis that it can have.
inline Nest merged(const Nest& nest) {
  Nest result;
  int used = 0;
  for (int i = 2; i >= 0; --i) {
    const Stride& axis = nest[i];
    if (axis.extent == 1) continue;
    Stride& inner = result[std::min(2, 3 - used)];
    if (used > 0 && axis.in_a == inner.in_a * inner.extent && axis.in_other == inner.in_other * inner.extent) {
      inner.extent *= axis.extent;
    } else {
      result[2 - used++] = axis;
    }
  }
  return result;
}

inline Index size_of(const Nest& nest) { return nest[0].extent * nest[1].extent * nest[2].extent; }

// Rows of floats that the caller needs next. The tiles fetch them into the cache a few lines at a time, so that the
// wait for memory passes behind the sums. They are never read, and may reach beyond an operand.
struct Upcoming {
  const float* first = nullptr;
  Index rows = 0, stride = 0, length = 0;
};

struct Contraction {
  Nest rows;
  Nest depth;  // if empty, the sum is 0 and neither a nor b is read
  Index columns = 0;
  const float* a = nullptr;
  const float* b = nullptr;
  float* c = nullptr;
  Epilogue epilogue;
  std::array<Upcoming, 2> upcoming;
};

// Every target's tile width divides this many columns.
inline constexpr Index panel_columns = 64;

void contract(const Contraction& work, Part part = {});

// Floats in a vector of the SIMD target in use.
Index vector_lanes();
// Columns in its widest tile.
Index tile_columns();

// The rows and columns of an output that one part computes.
struct Block {
  Range rows, columns;
};

// Cuts the longer side, so that the operand which every part reads whole is the smaller one.
inline Block block_of(Part part, Index rows, Index columns) {
  if (part.count == 1) return {{0, rows}, {0, columns}};
  if (columns > rows && columns >= cache_line_floats * part.count)
    return {{0, rows}, part.of(columns, cache_line_floats)};
  return {part.of(rows), {0, columns}};
}

// The epilogue of the block that starts `offset` floats into the output, in channel `column`.
inline Epilogue shifted(Epilogue epilogue, Index offset, Index column) {
  if (epilogue.bias) epilogue.bias += column;
  if (epilogue.addend) epilogue.addend += offset;
  if (epilogue.gate) epilogue.gate += offset;
  return epilogue;
}

// Slices of the depth add up in c. The first brings the bias and the addend, and the last clamps and gates.
inline Epilogue of_slice(Epilogue epilogue, const float* c, bool is_first, bool is_last) {
  if (!is_first) epilogue.bias = nullptr, epilogue.addend = c;
  if (!is_last) epilogue.clamp = {}, epilogue.gate = nullptr;
  return epilogue;
}

}  // namespace circlet::kernels
