// A product of a few rows with a transposed packed matrix, as dot products along that matrix's rows. It decodes in
// registers, and so needs neither a panel nor a transposition.
#pragma once

#include "kernels/packed.h"

namespace circlet::kernels {

inline constexpr Index most_dot_rows = 4;

// Whether every target's vectors divide the rows, and lie within one block each.
inline bool suits_dots(const PackedMatrix& b) {
  return b.columns % 16 == 0 && (bits_of(b.type) > 8 || b.block % 16 == 0);
}

// sums[i, j] is row i of a times row b_rows.begin + j of b. a has 1 to most_dot_rows rows.
void packed_dots(const float* a, Index a_rows, Index lda, const PackedMatrix& b, Range b_rows, float* sums);

}  // namespace circlet::kernels
