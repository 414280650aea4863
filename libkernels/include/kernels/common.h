// What every kernel shares. Kernels check nothing and allocate nothing. Tensors are dense and row-major, images are
// [images, height, width, channels], and pointers need only their type's alignment. No kernel touches memory beyond
// its operands, and a NaN in gives a NaN out, so that divergence cannot hide.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace circlet::kernels {

using Index = std::int64_t;

inline constexpr Index cache_line_floats = 16;

struct Range {
  Index begin = 0;
  Index end = 0;
  Index size() const { return end - begin; }
};

// One thread's share of a call. All `count` parts together write each output element once; they need no order.
struct Part {
  int index = 0;
  int count = 1;

  // This part's run of `total` items, cut at multiples of `grain`. It may be empty.
  Range of(Index total, Index grain = 1) const {
    const Index grains = (total + grain - 1) / grain;
    return {std::min(total, grains * index / count * grain), std::min(total, grains * (index + 1) / count * grain)};
  }
};

// RELU and its bounded forms.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  bool operator==(const Clamp&) const = default;
  bool active() const { return *this != Clamp{}; }
};

// Applied to a result while it is still in registers: out = gated(clamp(result + bias + addend)).
struct Epilogue {
  const float* bias = nullptr;    // one value a channel (the last axis)
  const float* addend = nullptr;  // laid out as the output, and may be the output itself
  Clamp clamp;
  const float* gate = nullptr;  // laid out as the output, which becomes 0 where gate <= open.low or >= open.high
  Clamp open;
};

// A window sliding over an image. Positions outside the image are padding.
struct Window {
  Index in_h = 1, in_w = 1;
  Index out_h = 1, out_w = 1;
  Index kernel_h = 1, kernel_w = 1;
  Index stride_h = 1, stride_w = 1;
  Index dilation_h = 1, dilation_w = 1;
  Index pad_top = 0, pad_left = 0;
};

}  // namespace circlet::kernels
