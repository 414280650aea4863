// What the three passes of a convolution share.
#pragma once

#include "gemm/blocking.h"
#include "kernels/conv.h"
#include "kernels/gemm.h"

namespace circlet::kernels {

// Strides, in floats.
struct ImageLayout {
  Index pixel, row, image;

  ImageLayout(Index height, Index width, Index channels) : pixel(channels), row(width * pixel), image(height * row) {}
  Index at(Index y, Index x) const { return y * row + x * pixel; }
};

struct ConvLayout {
  Index group_in, group_out;  // channels
  ImageLayout in, out, filter;

  explicit ConvLayout(const Conv& conv)
      : group_in(conv.in_channels / conv.groups),
        group_out(conv.out_channels / conv.groups),
        in(conv.window.in_h, conv.window.in_w, conv.in_channels),
        out(conv.window.out_h, conv.window.out_w, conv.out_channels),
        filter(conv.window.kernel_h, conv.window.kernel_w, group_in * conv.out_channels) {}
};

// Pixels of all images, as the side of a product. Saturates, since scratch is sized before shapes are known to be sane.
inline Index pixels_of(const Window& window, Index images) {
  Index pixels = 0;
  const bool overflows =
      __builtin_mul_overflow(window.out_h, window.out_w, &pixels) || __builtin_mul_overflow(pixels, images, &pixels);
  return overflows ? std::numeric_limits<Index>::max() : pixels;
}

// A 1x1 convolution is a plain product, and goes to gemm() if the scratch for that is within the goal.
inline bool runs_as(const Conv& conv, const Gemm& product) {
  const Window& w = conv.window;
  return conv.groups == 1 && w.kernel_h == 1 && w.kernel_w == 1 && w.stride_h == 1 && w.stride_w == 1 &&
         w.pad_top == 0 && w.pad_left == 0 && w.in_h == w.out_h && w.in_w == w.out_w &&
         gemm_scratch(product) <= conv.scratch_goal;
}

// Whether a direct convolution copies panels of its right operand, which has this many columns. The rows of a wide one
// crowd into a few cache sets, and a large one would leave the cache between two tiles.
inline bool runs_in_blocks(const Conv& conv, Index columns) {
  const Index narrower = std::min(conv.in_channels, conv.out_channels) / conv.groups;
  return columns >= 2 * panel_columns && narrower >= panel_columns && conv.scratch_goal >= panel_floats;
}

inline void contract_directly(const Conv& conv, const Contraction& work, float* scratch, Part part) {
  runs_in_blocks(conv, work.columns) ? contract_in_blocks(work, scratch, part) : contract(work, part);
}

// For a convolution that is direct, or this product. Fewer images need no more than that, nor more than the goal.
inline Index scratch_as(Conv conv, const Gemm& product) {
  const Index direct = runs_in_blocks(conv, product.n / conv.groups) ? panel_floats : 0;
  const Index goal = std::max<Index>(conv.scratch_goal, 0);
  conv.scratch_goal = std::numeric_limits<Index>::max();
  return runs_as(conv, product) ? std::min(gemm_scratch(product), goal) : direct;
}

}  // namespace circlet::kernels
