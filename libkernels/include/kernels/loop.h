// Loop nests over strided operands.
#pragma once

#include <array>

#include "kernels/common.h"

namespace circlet::kernels {

// A nest of loops over strided operands: the one description behind broadcasting, strided copies and reductions.
// Operand 0 is the output. Element (i, j, ...) of operand p is at offset[p] + i * axes[0].stride[p] + ..., in elements.
// Strides may be negative, and are 0 where an input is broadcast or the output is reduced. Rank 0 is one element.
struct Loop {
  static constexpr int max_rank = 18;
  static constexpr int max_operands = 4;
  using PerOperand = std::array<Index, max_operands>;

  struct Axis {
    Index extent = 1;
    PerOperand stride{};
  };

  int rank = 0;
  PerOperand offset{};
  std::array<Axis, max_rank> axes;

  // Adds an axis inside the others. One of extent 1 is dropped, and one that continues its neighbour is merged with it.
  void append(const Axis& axis) {
    if (axis.extent == 1) return;
    bool continues = rank > 0;
    for (int p = 0; continues && p < max_operands; ++p) {
      continues = axes[rank - 1].stride[p] == axis.stride[p] * axis.extent;
    }
    if (continues) {
      axes[rank - 1] = {axes[rank - 1].extent * axis.extent, axis.stride};
    } else {
      axes[rank++] = axis;
    }
  }

  // Narrows the loop to one part, along an axis on which the output moves, so that parts never write the same element.
  void narrow(Part part);
};

}  // namespace circlet::kernels
