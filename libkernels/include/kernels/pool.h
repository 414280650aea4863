// Pooling and its gradients.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// Padding takes no part in a maximum or an average. Dilations are 1.
struct Pool {
  Window window;
  Index channels = 1;
};

void max_pool(const Pool& pool, Index images, const float* x, float* y, Part part = {});
void average_pool(const Pool& pool, Index images, const float* x, float* y, Part part = {});

// Both write all of dx. The first maximum of a window, in row order, takes its gradient.
void max_pool_gradient(const Pool& pool, Index images, const float* x, const float* dy, float* dx, Part part = {});
void average_pool_gradient(const Pool& pool, Index images, const float* dy, float* dx, Part part = {});

}  // namespace circlet::kernels
