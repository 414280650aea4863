// Depthwise convolutions and their gradients.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// One filter a channel, stored as [kernel_h, kernel_w, channels]. A depth multiplier repeats the input's channels
// first.
struct Depthwise {
  Window window;
  Index channels = 1;
};

void depthwise_forward(const Depthwise& shape, Index images, const float* x, const float* filter, float* y,
                       const Epilogue& epilogue, Part part = {});

// Writes all of dx, pixels that no window reads included.
void depthwise_input_gradient(const Depthwise& shape, Index images, const float* dy, const float* filter, float* dx,
                              const Epilogue& epilogue, Part part = {});

// Sums over the images into dfilter, on top of its values if `accumulate`.
void depthwise_filter_gradient(const Depthwise& shape, Index images, const float* x, const float* dy, float* dfilter,
                               bool accumulate, Part part = {});

}  // namespace circlet::kernels
