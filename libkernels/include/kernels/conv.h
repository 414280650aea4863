// Convolutions and their gradients.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// Group g reads the g-th run of input channels and writes the g-th run of output channels.
struct Conv {
  Window window;
  Index in_channels = 1;
  Index out_channels = 1;
  Index groups = 1;
  // Scratch tiles shrink toward this many floats, as far as they can.
  Index scratch_goal = Index{1} << 16;
};

// Floats of scratch for one part, for up to `images` images.
Index conv_forward_scratch(const Conv& conv, Index images);
Index conv_input_gradient_scratch(const Conv& conv, Index images);
Index conv_filter_gradient_scratch(const Conv& conv, Index images);

// filter: [kernel_h, kernel_w, in_channels / groups, out_channels].
void conv_forward(const Conv& conv, Index images, const float* x, const float* filter, float* y,
                  const Epilogue& epilogue, float* scratch, Part part = {});

// Also the forward pass of a transposed convolution. Writes all of dx, pixels that no window reads included.
// swapped_filter: [kernel_h, kernel_w, out_channels, in_channels / groups], not flipped.
void conv_input_gradient(const Conv& conv, Index images, const float* dy, const float* swapped_filter, float* dx,
                         const Epilogue& epilogue, float* scratch, Part part = {});

// Sums over the images into dfilter (laid out as the forward filter), on top of its values if `accumulate`.
void conv_filter_gradient(const Conv& conv, Index images, const float* x, const float* dy, float* dfilter,
                          bool accumulate, float* scratch, Part part = {});

}  // namespace circlet::kernels
