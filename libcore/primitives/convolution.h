// Convolutions of images [batch, height, width, channels], without a bias.
#pragma once

#include "graph/graph.h"

namespace circlet {

// filter: [kernel_h, kernel_w, in_channels / groups, out_channels].
Value convolution(Value x, Value filter, const kernels::Window& window);

// The adjoint of the convolution with this window, so x has the window's output size and the result its input size.
// filter: [kernel_h, kernel_w, x's channels, the result's channels].
Value transposed_convolution(Value x, Value filter, const kernels::Window& window);

// filter: [1, kernel_h, kernel_w, x's channels].
Value depthwise_convolution(Value x, Value filter, const kernels::Window& window);

}  // namespace circlet
