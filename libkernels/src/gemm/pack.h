// Copies a panel of a product's right operand into the layout that the tiles read fastest: [depth, columns], dense.
#pragma once

#include "kernels/packed.h"

namespace circlet::kernels {

// From [depth, columns] with row stride `stride`.
void pack_panel(const float* from, Index stride, Index depth, Index columns, float* to);

// From [columns, depth] with row stride `stride`.
void pack_transposed_panel(const float* from, Index stride, Index depth, Index columns, float* to);

// From a rectangle of a packed matrix, whose rows become the panel's columns.
void unpack_transposed_panel(const PackedMatrix& matrix, Range rows, Range columns, float* to);

}  // namespace circlet::kernels
