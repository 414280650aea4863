// The geometry that convolutions and pools share.
#pragma once

#include "ops/operator.h"

namespace circlet {

// One spatial axis of a sliding window.
struct WindowAxis {
  Index outputs = 0;
  Index pad_before = 0;
};

// By the operator's padding option.
WindowAxis slide(const Op& op, Index inputs, Index kernel, Index stride, Index dilation);

// Over images [batch, height, width, channels], by the operator's padding, strides and dilations.
kernels::Window window_over(const Op& op, const Shape& images, Index kernel_h, Index kernel_w);
// Over input 0, with the size that the operator's options give.
kernels::Window pool_window(const Op& op);

}  // namespace circlet
