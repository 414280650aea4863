// Padding without a padded copy. Along an axis, neighbouring positions mostly keep the same taps inside the image, so
// an image falls into a few rectangles (nine for a 3x3 filter), in each of which a convolution is a plain contraction.
// That needs no scratch, and skips the products with zeros: a sixth of them on an 8x8 image.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// Tap t at position p reads source element origin + p * step + t * tap_step, if that is in [0, sources).
// Both steps are positive.
struct Sweep {
  Range positions;
  Range taps;
  Index origin = 0, step = 1, tap_step = 1;
  Index sources = 0;

  // The same reads, with positions and taps in each other's roles.
  Sweep swapped() const { return {taps, positions, origin, tap_step, step, sources}; }
};

// Positions that keep the same taps, of which there may be none.
struct Run {
  Range positions;
  Range taps;
  Index source = 0;  // what the first tap reads at the first position
};

// The fewest steps that cover the distance.
inline Index steps_over(Index distance, Index step) {
  if (distance <= 0) return 0;
  return step == 1 ? distance : (distance + step - 1) / step;
}

// The longest run that starts at `position`.
inline Run run_from(const Sweep& sweep, Index position) {
  const Index start = sweep.origin + position * sweep.step;
  const Index first = std::clamp(steps_over(-start, sweep.tap_step), sweep.taps.begin, sweep.taps.end);
  const Index end = std::clamp(steps_over(sweep.sources - start, sweep.tap_step), first, sweep.taps.end);
  Index length = sweep.positions.end - position;
  if (first > sweep.taps.begin) {  // until an earlier tap enters the image
    length = std::min(length, steps_over(-start - (first - 1) * sweep.tap_step, sweep.step));
  }
  if (end == first) return {{position, position + length}};
  length = std::min(length, steps_over(sweep.sources - start - (end - 1) * sweep.tap_step, sweep.step));
  return {{position, position + length}, {first, end}, start + first * sweep.tap_step};
}

// Calls body(vertical run, horizontal run) for rectangles that together hold every position once.
template <class Body>
void for_each_rectangle(const Sweep& down, const Sweep& across, Body body) {
  for (Index y = down.positions.begin; y < down.positions.end;) {
    const Run vertical = run_from(down, y);
    for (Index x = across.positions.begin; x < across.positions.end;) {
      const Run horizontal = run_from(across, x);
      body(vertical, horizontal);
      x = horizontal.positions.end;
    }
    y = vertical.positions.end;
  }
}

// Output positions reading the input.
inline Sweep sweep_down(const Window& w) {
  return {{0, w.out_h}, {0, w.kernel_h}, -w.pad_top, w.stride_h, w.dilation_h, w.in_h};
}

inline Sweep sweep_across(const Window& w) {
  return {{0, w.out_w}, {0, w.kernel_w}, -w.pad_left, w.stride_w, w.dilation_w, w.in_w};
}

}  // namespace circlet::kernels
