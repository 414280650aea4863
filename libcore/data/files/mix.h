// Seeded bits for shuffling and augmenting.
#pragma once

#include <cstdint>

namespace circlet {

inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// SplitMix64's finalizer: random-looking bits that are the same on every platform.
inline std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace circlet
