// The transforms of Winograd's F(4, 3), which winograd_points-inl.h defines, down an image.
// Each function works element by element on rows of floats. The six transformed rows lie `gap` floats apart.
#pragma once

#include <array>

#include "kernels/common.h"

namespace circlet::kernels::winograd {

inline constexpr int taps = 3;
inline constexpr int outputs = 4;
inline constexpr int points = outputs + taps - 1;

// A null row is zeros.
template <int Count>
using Rows = std::array<const float*, Count>;

void transform_input(const Rows<points>& rows, Index count, float* to, Index gap);
void transform_filter(const Rows<taps>& rows, Index count, float* to, Index gap);

// Writes the first `rows` of the four output rows, which are dense and have `width` pixels of `channels`.
void untransform_output(const float* from, Index gap, Index rows, Index width, Index channels, float* y,
                        const Epilogue& epilogue);

// The transposes of the last two, for the filter gradient. The three rows of dfilter are dense.
void transform_output_gradient(const Rows<outputs>& rows, Index count, float* to, Index gap);
void untransform_filter_gradient(const float* from, Index gap, Index count, float* dfilter, bool accumulate);

}  // namespace circlet::kernels::winograd
