// Wide 3x3 convolutions of stride 1 with a quarter of the products: Winograd's F(4x4, 3x3). Each square of 4x4 outputs
// becomes a row in 36 matrix products.
//
// The transformed filter is four times as large as the filter, so reading it from memory would cost more than making
// it. It is made in each call, a block at a time, while the products of the block before fetch its taps.
#pragma once

#include "conv/winograd.h"

namespace circlet::kernels::winograd::squares {

// Floats of scratch, or 0 if the convolution is of another kind, is too small to gain, or would pass its scratch goal.
// It never falls as `images` grows. Call a function below only if this is not 0 for its convolution.
Index scratch_size(const Conv& conv, Index images);

// The multiply-adds that would take as long as a call, its transforms included.
double work(const Conv& conv, Index images);

void convolve(const Conv& conv, Index images, const float* x, const float* filter, Filter order, float* y,
              const Epilogue& epilogue, float* scratch, Part part);

void filter_gradient(const Conv& conv, Index images, const float* x, const float* dy, float* dfilter, bool accumulate,
                     float* scratch, Part part);

}  // namespace circlet::kernels::winograd::squares
