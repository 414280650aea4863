// The audio front ends, against plain loops in doubles and against what must hold of any sound.
#include "data/sound/front_end.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <vector>

#include "catch.h"
#include "data/sound/fixed_point_fft.h"

namespace circlet::front_end_test {
namespace {

using Sound = std::vector<float>;
using Reals = std::vector<double>;
using std::numbers::pi;

// A swelling tone over noise, in steps of 16 bits.
Sound noisy_tone(Index samples) {
  std::mt19937 random(7);
  Sound sound(samples);
  for (int n = 0; n < samples; ++n) {
    const double noise = static_cast<double>(random() % 4001) - 2000;
    sound[n] = static_cast<float>(std::round(noise + 9000.0 * n / samples * std::sin(0.3 * n)) / 32768);
  }
  return sound;
}

Sound frames_of(FrontEnd& front_end, std::span<const float> sound) {
  Sound frames(front_end.frames_in(std::ssize(sound)) * front_end.width());
  front_end.compute(sound, frames);
  return frames;
}

std::complex<double> plain_bin(const Reals& values, int bin, int size) {
  std::complex<double> sum;
  for (int n = 0; n < std::ssize(values); ++n) sum += values[n] * std::polar(1.0, -2 * pi * bin * n / size);
  return sum;
}

struct PlainBands {
  int rate, window, hop, fft_size, mels;
  double low, high;

  // Of frame t: the weighted sums of the magnitudes to a power, under a Hann window that starts at `phase` samples.
  Reals of(const Sound& sound, int t, double power, double phase) const {
    const auto mel = [](double hertz) { return 1127 * std::log(1 + hertz / 700); };
    Reals windowed(window), bands(mels);
    for (int n = 0; n < window; ++n)
      windowed[n] = sound[t * hop + n] * std::pow(std::sin(pi * (n + phase) / window), 2);
    const double spacing = (mel(high) - mel(low)) / (mels + 1);
    for (int k = 0; k <= fft_size / 2; ++k) {
      const double size = std::pow(std::abs(plain_bin(windowed, k, fft_size)), power);
      const double place = (mel(1.0 * k * rate / fft_size) - mel(low)) / spacing;
      for (int b = 0; b < mels; ++b) bands[b] += size * std::max(0.0, 1 - std::abs(place - (b + 1)));
    }
    return bands;
  }
};

TEST_CASE("front ends: those in floats match plain loops") {
  struct Case {
    std::string features;
    PlainBands bands;
    int coefficients;
  };
  for (const auto& [features, bands, coefficients] :
       {Case{"log-mel", {16000, 400, 160, 512, 40, 125, 7500}, 0},
        Case{"log-mel,window=4,hop=9,mels=30,low=0", {8000, 32, 72, 32, 30, 0, 4000}, 0},  // with empty bands
        Case{"mfcc,window=10,mels=8,high=11025", {22050, 220, 220, 256, 8, 125, 11025}, 8},
        Case{"mlperf-kws", {16000, 480, 320, 512, 40, 20, 4000}, 10}}) {
    CAPTURE(features);
    const auto front_end = make_front_end(features, bands.rate);
    const Sound sound = noisy_tone(bands.window + bands.hop), frames = frames_of(*front_end, sound);
    const int width = coefficients > 0 ? coefficients : bands.mels;
    REQUIRE(std::ssize(frames) == 2 * width);
    const double peak = features == "mlperf-kws" ? std::ranges::max(sound) : 1;
    Reals logs = bands.of(sound, 1, 1, 0);
    for (double& band : logs) band = std::log(band / peak + 1e-6);
    for (int i = 0; i < width; ++i) {
      double cosine_sum = 0;
      for (int b = 0; b < bands.mels; ++b) cosine_sum += logs[b] * std::cos(pi * i * (b + 0.5) / bands.mels);
      CHECK(std::abs(frames[width + i] - (coefficients > 0 ? std::sqrt(2.0 / bands.mels) * cosine_sum : logs[i])) <
            1e-3);
    }
  }
}

TEST_CASE("front ends: the 16-bit FFT is the true one over 512, but for rounding") {
  std::mt19937 random(3);
  std::array<std::int32_t, fixed_fft_size> values{};
  for (std::int32_t& value : values) value = random() % 2 == 0 ? 32767 : -32768;
  std::array<FixedComplex, fixed_fft_size / 2> bins;
  fixed_point_fft(values, bins);
  const Reals reals(values.begin(), values.end());
  for (int k = 1; k < fixed_fft_size / 2; ++k) {
    CHECK(std::abs(std::complex<double>(bins[k].re, bins[k].im) - plain_bin(reals, k, fixed_fft_size) / 512.0) < 5);
  }
}

TEST_CASE("front ends: the one in integers is near its formulas in doubles") {
  const PlainBands bands{16000, 480, 320, 512, 40, 125, 7500};
  const auto front_end = make_front_end("micro-speech", 16000);
  const Sound sound = noisy_tone(front_end->samples_for(4)), frames = frames_of(*front_end, sound);
  Reals noise(40);
  for (int t = 0; t < 4; ++t) {
    const Reals energies = bands.of(sound, t, 2, 0.5);
    for (int b = 0; b < 40; ++b) {
      const double signal = std::sqrt(4096 * energies[b]) * 32768 / 512;
      noise[b] += (b % 2 == 0 ? 0.025 : 0.06) * (signal - noise[b]);
      const double ratio = 8 * std::max(signal - noise[b], 0.05 * signal) * std::pow(8 * noise[b] + 80, -0.95);
      const double feature = 64 * std::log(512 * (ratio < 2 ? ratio * ratio / 4 : ratio - 1));
      CHECK(std::abs(25.6 * frames[t * 40 + b] - feature) < 6);
    }
  }
}

TEST_CASE("front ends: a sound in pieces gives the frames of the whole, also after a restart") {
  for (const std::optional<std::string>& features :
       std::vector<std::optional<std::string>>{"micro-speech", "micro-wake-word", "log-mel", "mfcc", std::nullopt}) {
    const auto front_end = make_front_end(features, 16000);
    const Sound sound = noisy_tone(front_end->samples_for(12)), whole = frames_of(*front_end, sound);
    front_end->restart();
    Sound pieces;
    for (Index t = 0; t < 12; t += 3) {
      const auto piece = std::span(sound).subspan(t * front_end->hop(), front_end->samples_for(3));
      std::ranges::copy(frames_of(*front_end, piece), std::back_inserter(pieces));
    }
    CHECK(pieces == whole);
    CHECK(frames_of(*make_front_end(front_end->features(), 16000), sound) == whole);
  }
}

TEST_CASE("front ends: silence and sound past full scale give numbers") {
  for (const char* features : {"micro-speech", "mlperf-kws", "log-mel"}) {
    for (const float level : {0.0F, -1.0F, 1.0F, 3.0F}) {
      const Sound frames = frames_of(*make_front_end(features, 16000), Sound(800, level));
      CHECK(std::ranges::all_of(frames, [](float value) { return std::isfinite(value); }));
    }
  }
  CHECK(frames_of(*make_front_end("micro-speech", 16000), Sound(480)) == Sound(40));
}

TEST_CASE("front ends: a model remembers every key") {
  CHECK(make_front_end("mfcc, hop = 12.5", 8000)->features() ==
        "mfcc,window=25,hop=12.5,mels=40,low=125,high=4000,coefficients=13");
}

TEST_CASE("front ends: bad settings say what was expected") {
  const auto refusal = [](const auto& action) -> std::string {
    try {
      action();
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  };
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{{"mel", "micro-wake-word"},
                                                                          {"", "log-mel"},
                                                                          {"micro-speech,hop=10", "fixed"},
                                                                          {"log-mel,coefficients=3", "low or high"},
                                                                          {"mfcc,hop", "hop=MS"},
                                                                          {"mfcc,window=nan", "window=MS"},
                                                                          {"mfcc,mels=2.5", "whole number"},
                                                                          {"mfcc,mels=1e9", "1024"},
                                                                          {"mfcc,low=1,low=2", "once"},
                                                                          {"mfcc,high=100", "above low"},
                                                                          {"mfcc,coefficients=41", "no more"}}) {
    CAPTURE(bad.first);
    CHECK(refusal([&] { check_features(bad.first); }).find(bad.second) != std::string::npos);
  }
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{{"micro-speech", "16000 Hz"},
                                                                          {"mfcc,high=7500", "half the rate"},
                                                                          {"mfcc,low=5000", "below high"},
                                                                          {"mfcc,window=0.025", "a window of"},
                                                                          {"mfcc,hop=0.01", "one sample"},
                                                                          {"mfcc,low=1,high=2", "a bin"},
                                                                          {"mfc", "damaged"}}) {
    CAPTURE(bad.first);
    CHECK(refusal([&] { make_front_end(bad.first, 8000); }).find(bad.second) != std::string::npos);
  }
}

}  // namespace
}  // namespace circlet::front_end_test
