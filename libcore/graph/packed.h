// How a node's operand is packed: a matrix of codes or floats in a node of plain bytes.
#pragma once

#include "kernels/packed.h"

namespace circlet {

// Codes come with `groups` scales, and then as many zero points if there are any, all float32. Those are the last
// input of the node that reads the codes, unless they lead the codes in their own bytes.
struct Packed {
  kernels::PackedMatrix matrix;  // without its pointers
  kernels::Index groups = 0;
  bool has_zero_points = false;
  bool scales_lead = false;

  kernels::Index elements() const { return matrix.rows * matrix.columns; }
  kernels::Index data_offset() const { return scales_lead ? groups * (has_zero_points ? 8 : 4) : 0; }
  kernels::Index bytes() const { return data_offset() + (elements() * bits_of(matrix.type) + 7) / 8; }
};

}  // namespace circlet
