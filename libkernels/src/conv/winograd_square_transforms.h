// The transforms of Winograd's F(4x4, 3x3): those of winograd_points-inl.h, across and then down.
#pragma once

#include "conv/winograd_transforms.h"

namespace circlet::kernels::winograd {

inline constexpr int square_points = points * points;

// A matrix for each of the 36 points. Its columns are channels, in whole cache lines.
struct Matrices {
  float* first = nullptr;
  Index columns = 0;
  Index stride = 0;  // from row to row
  Index gap = 0;     // from point to point

  float* at(int point) const { return first + point * gap; }
};

// A run of squares of 4x4 output pixels, which are numbered through all the images. Each is a row of the matrices.
struct Squares {
  Window window;
  Range numbers;
};

// x, y and dy point to the first of the channels that the matrices hold, and their pixels are `channels` apart.
void transform_input(const Squares& squares, const float* x, Index channels, const Matrices& to);
void transform_output_gradient(const Squares& squares, const float* dy, Index channels, const Matrices& to);
void untransform_output(const Squares& squares, const Matrices& from, float* y, Index channels,
                        const Epilogue& epilogue);

// Some input channels of a filter. Each is a row of the matrices.
struct FilterRows {
  Index count = 0;
  Index stride = 0;      // from row to row
  Index tap_stride = 0;  // negative to turn the filter
};

void transform_filter(const FilterRows& rows, const float* filter, const Matrices& to);
void untransform_filter_gradient(const FilterRows& rows, const Matrices& from, float* dfilter, bool accumulate);

}  // namespace circlet::kernels::winograd
