// Layer and RMS normalization of rows, and their gradients.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// y = gain (x - center) / sqrt(mean((x - center)^2) + epsilon), over each row.
struct Normalization {
  Index width = 1;
  bool centers = true;  // on the row's mean, rather than on 0
  float epsilon = 0;
  float gain = 1;
};

// Of one row.
struct Moments {
  float center;
  float inverse_deviation;
};

// `scale` multiplies each column, and may be null. y may be x.
void normalize(const Normalization& norm, Index rows, const float* x, const float* scale, float* y,
               const Epilogue& epilogue);

void row_moments(const Normalization& norm, Index rows, const float* x, Moments* moments);

// dx may be dy or x.
void normalize_gradient(const Normalization& norm, Index rows, const float* dy, const float* x, const Moments* moments,
                        const float* scale, float* dx, const Epilogue& epilogue);

// Adds the gradient of these columns' scales onto `sums`, which has an element for every column.
void add_scale_gradient(const Normalization& norm, Index rows, Range columns, const float* dy, const float* x,
                        const Moments* moments, float* sums);

}  // namespace circlet::kernels
