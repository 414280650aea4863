#include "data/sound/waveform_changes.h"

#include <algorithm>
#include <cmath>

#include "data/files/mix.h"

namespace circlet {
namespace {

constexpr float most_gain_db = 6, least_snr_db = 5, most_snr_db = 30;
constexpr float share_with_noise = 0.8F;   // so that clean sound stays familiar
constexpr float quietest_signal = 0.003F;  // silence gets the noise that a clip of this RMS would

float from_decibels(float decibels) { return std::pow(10.0F, decibels / 20); }

// Silence fills the gap.
void shift_waveform(std::span<float> samples, Index distance) {
  if (distance > 0) {
    std::fill(samples.begin(), std::shift_right(samples.begin(), samples.end(), distance), 0.0F);
  } else {
    std::fill(std::shift_left(samples.begin(), samples.end(), -distance), samples.end(), 0.0F);
  }
}

// Padding does not count.
float rms_of_sound(std::span<const float> samples) {
  double energy = 0, count = 0;
  for (const double sample : samples) {
    energy += sample * sample;
    count += sample != 0 ? 1 : 0;
  }
  return static_cast<float>(std::sqrt(energy / std::max(count, 1.0)));
}

}  // namespace

void augment_waveform(std::span<float> samples, int sample_rate, const NoiseBank& noise,
                      const EpochAugmentation& augmentation, Index number) {
  const std::uint64_t key = key_of_sample(augmentation.seed, augmentation.epoch, number);
  const auto draw = [&](int which) { return mix_bits(key + which * golden_ratio); };
  if (augmentation.kinds.shift) {
    const Index reach = std::min<Index>(sample_rate / 10, std::ssize(samples) / 8);
    shift_waveform(samples, static_cast<Index>(draw(1) % (2 * reach + 1)) - reach);
  }
  if (augmentation.kinds.noise && unit_fraction(draw(2)) < share_with_noise) {
    const float snr_db = std::lerp(least_snr_db, most_snr_db, unit_fraction(draw(3)));
    noise.add_to(samples, draw(4), std::max(rms_of_sound(samples), quietest_signal) * from_decibels(-snr_db));
  }
  const float gain = augmentation.kinds.gain ? from_decibels(most_gain_db * (2 * unit_fraction(draw(5)) - 1)) : 1;
  for (float& sample : samples) sample = std::clamp(gain * sample, -1.0F, 1.0F);
}

}  // namespace circlet
