#include "kernels/loop.h"

namespace circlet::kernels {
namespace {

// Runs of adjacent elements are cut at whole cache lines.
Index grain_of(const Loop::Axis& axis) { return axis.stride[0] == 1 ? 16 : 1; }

// The outermost axis that divides about evenly, or else the one with most pieces. Null if the output never moves.
Loop::Axis* axis_to_share(Loop& loop, int parts) {
  Loop::Axis* best = nullptr;
  Index most = -1;
  for (int i = 0; i < loop.rank; ++i) {
    Loop::Axis& axis = loop.axes[i];
    if (axis.stride[0] == 0) continue;
    const Index pieces = (axis.extent + grain_of(axis) - 1) / grain_of(axis);
    if (pieces % parts == 0 || pieces >= Index{8} * parts) return &axis;
    if (pieces > most) {
      best = &axis;
      most = pieces;
    }
  }
  return best;
}

}  // namespace

void Loop::narrow(Part part) {
  if (part.count == 1) return;
  if (Axis* axis = axis_to_share(*this, part.count)) {
    const Range range = part.of(axis->extent, grain_of(*axis));
    axis->extent = range.size();
    if (range.size() == 0) return;
    for (int p = 0; p < max_operands; ++p) offset[p] += range.begin * axis->stride[p];
  } else if (part.index != 0) {
    rank = 1;
    axes[0] = {.extent = 0};
  }
}

}  // namespace circlet::kernels
