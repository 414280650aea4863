// 3x3 convolutions of stride 1 with half the products: Winograd's F(4, 3) down the image, and direct across it.
// A strip of four output rows is six one-row convolutions of transformed rows. Beside winograd_squares.h, the
// transforms are cheap passes over whole rows, the sums are three times as deep, and rounding errors grow only once.
// They are relative to the whole strip, so an output whose own window is all zeros may be rounding noise instead of 0.
#pragma once

#include "kernels/conv.h"

namespace circlet::kernels::winograd {

// Whether either form of the transform could compute it.
bool is_plain_3x3(const Conv& conv);

// Floats of scratch, or 0 if the convolution is of another kind, is too small to gain, or would pass its scratch goal.
// It never falls as `images` grows. Call a function below only if this is not 0 for its convolution.
Index scratch_size(const Conv& conv, Index images, int parts = 1);

// The convolution of dy that gives dx, with the swapped filter turned half a circle.
Conv backward(const Conv& conv);

enum class Filter { AsStored, Turned };

void convolve(const Conv& conv, Index images, const float* x, const float* filter, Filter order, float* y,
              const Epilogue& epilogue, float* scratch, Part part);

// For one thread alone.
void filter_gradient(const Conv& conv, Index images, const float* x, const float* dy, float* dfilter, bool accumulate,
                     float* scratch);

}  // namespace circlet::kernels::winograd
