// The real FFT of 512 16-bit values that TFLite Micro runs, with each of its roundings. Gain control lifts the rounding
// noise of empty bands into the features, so a more exact transform would give other features than a device does.
#pragma once

#include <cstdint>
#include <span>

namespace circlet {

inline constexpr int fixed_fft_size = 512;

struct FixedComplex {
  std::int32_t re = 0, im = 0;
};

// Bins 1 to 255 of the transform divided by 512. Bin 0, which no band uses, is left alone.
void fixed_point_fft(std::span<const std::int32_t, fixed_fft_size> values,
                     std::span<FixedComplex, fixed_fft_size / 2> bins);

}  // namespace circlet
