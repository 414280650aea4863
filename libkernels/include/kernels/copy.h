// Strided copies.
#pragma once

#include <cstdint>

#include "kernels/loop.h"

namespace circlet::kernels {

// The strided copy behind slices, transposes, padding, tiling and concatenation. Loop operands: out, in.
// Any strides; the output's are not 0.
void copy(const Loop& loop, float* out, const float* in);
void copy(const Loop& loop, std::int64_t* out, const std::int64_t* in);

}  // namespace circlet::kernels
