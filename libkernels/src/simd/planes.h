// The one walker of loop nests. It steps through the outer axes, and leaves the two inner ones to the kernel, so that
// short rows cost little.
#pragma once

#include "kernels/loop.h"

namespace circlet::kernels {

// for (Planes plane(loop); plane.valid(); plane.next()) ...
class Planes {
 public:
  explicit Planes(const Loop& loop)
      : rows(loop.rank >= 2 ? loop.axes[loop.rank - 2] : Loop::Axis{}),
        columns(loop.rank >= 1 ? loop.axes[loop.rank - 1] : Loop::Axis{}),
        offset(loop.offset),
        loop_(loop) {
    for (int axis = 0; axis < loop.rank; ++axis) {
      position_[axis] = 0;
      valid_ = valid_ && loop.axes[axis].extent > 0;
    }
  }

  bool valid() const { return valid_; }

  void next() {
    for (int axis = loop_.rank - 3; axis >= 0; --axis) {
      const Loop::Axis& outer = loop_.axes[axis];
      const Index steps = position_[axis] + 1 < outer.extent ? 1 : -position_[axis];
      position_[axis] += steps;
      for (int p = 0; p < Loop::max_operands; ++p) offset[p] += steps * outer.stride[p];
      if (steps == 1) return;
    }
    valid_ = false;
  }

  const Loop::Axis rows;
  const Loop::Axis columns;
  Loop::PerOperand offset;  // of the present plane's first element

 private:
  const Loop& loop_;
  std::array<Index, Loop::max_rank> position_;
  bool valid_ = true;
};

// Calls body(offsets) for each element in turn: the path of integers, and of strides that vectors cannot follow.
template <class Body>
void for_each_element(const Loop& loop, Body body) {
  for (Planes plane(loop); plane.valid(); plane.next()) {
    for (Index row = 0; row < plane.rows.extent; ++row) {
      Loop::PerOperand at = plane.offset;
      for (int p = 0; p < Loop::max_operands; ++p) at[p] += row * plane.rows.stride[p];
      for (Index column = 0; column < plane.columns.extent; ++column) {
        body(at);
        for (int p = 0; p < Loop::max_operands; ++p) at[p] += plane.columns.stride[p];
      }
    }
  }
}

inline Index innermost_stride(const Loop& loop, int operand) {
  return loop.rank == 0 ? 0 : loop.axes[loop.rank - 1].stride[operand];
}

}  // namespace circlet::kernels
