// Writes WAV files for the tests.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

namespace circlet::test {

inline constexpr std::size_t wav_size_offset = 40;  // of the size of the samples

// Of 32-bit floats, with the channels interleaved.
inline std::string wav_file(const std::vector<float>& samples, int rate = 16000, int channels = 1) {
  const auto field = [](std::size_t value, std::size_t bytes) {
    return std::string(reinterpret_cast<const char*>(&value), bytes);
  };
  const std::size_t size = samples.size() * sizeof(float), row = channels * sizeof(float);
  return "RIFF" + field(36 + size, 4) + "WAVEfmt " + field(16, 4) + field(3, 2) + field(channels, 2) + field(rate, 4) +
         field(rate * row, 4) + field(row, 2) + field(32, 2) + "data" + field(size, 4) +
         std::string(reinterpret_cast<const char*>(samples.data()), size);
}

inline std::vector<float> sine_wave(double hertz, int count, int rate = 16000) {
  std::vector<float> samples(count);
  for (int i = 0; i < count; ++i)
    samples[i] = static_cast<float>(0.25 * std::sin(2 * std::numbers::pi * hertz * i / rate));
  return samples;
}

}  // namespace circlet::test
