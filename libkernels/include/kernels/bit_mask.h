// A clamp's gradient needs one bit of each output: whether it lies strictly between the bounds.
#pragma once

#include <cstdint>

#include "kernels/common.h"

namespace circlet::kernels {

inline constexpr Index mask_word_bits = 32;

// Bit i % 32 of word i / 32 is for element i.
void pack_mask(Clamp open, Index count, const float* y, std::uint32_t* mask);

// dx is dy where the bit is set, and 0 elsewhere. dx may be dy.
void apply_mask(Index count, const std::uint32_t* mask, const float* dy, float* dx);

}  // namespace circlet::kernels
