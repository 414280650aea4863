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

// From 0 up to 1.
inline float unit_fraction(std::uint64_t bits) { return static_cast<float>(bits >> 40) / (1 << 24); }

// What a sample's random changes in one epoch follow from.
inline std::uint64_t key_of_sample(std::uint64_t seed, int epoch, std::uint64_t sample) {
  return mix_bits(mix_bits(mix_bits(seed - golden_ratio) + epoch) + sample);
}

}  // namespace circlet
