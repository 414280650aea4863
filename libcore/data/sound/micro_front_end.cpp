// TFLite Micro's front end, in integers as on a device: mel bands, noise reduction, gain control and a logarithm.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "data/sound/fixed_point_fft.h"
#include "data/sound/mel_bands.h"
#include "data/sound/spectral_front_end.h"

namespace circlet {
namespace {

constexpr double q12_one = 4096;
// Of 2^14: how fast the noise estimate follows the even and the odd bands, and the least that is left of a band.
constexpr std::int64_t noise_smoothing[] = {409, 983}, least_signal_share = 819;

std::int64_t round_half_up(double value) { return static_cast<std::int64_t>(std::floor(value + 0.5)); }
int binary_digits(std::int64_t value) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))); }

// Per-channel amplitude normalization: the gain falls with the noise, along one parabola for each octave of it.
class GainControl {
 public:
  GainControl() {
    for (std::size_t octave = 1; octave < parabolas_.size(); ++octave) {
      const std::int64_t start = std::int64_t{1} << octave, first = exact_gain(start);
      const std::int64_t rise = exact_gain(2 * start) - first;
      const std::int64_t slope = 4 * (exact_gain(start + start / 2) - first) - rise;
      parabolas_[octave] = {first, slope, rise - slope};
    }
  }

  std::int64_t apply(std::int64_t signal, std::int64_t noise) const {
    const std::int64_t ratio = (signal * gain(noise)) >> 6;
    return ratio < 8192 ? (ratio * ratio) >> 20 : (ratio >> 6) - 64;
  }

 private:
  struct Parabola {
    std::int64_t first, slope, bend;
  };

  static std::int64_t exact_gain(std::int64_t noise) {
    const double gain = std::ldexp(std::pow(static_cast<double>(noise) / 128 + 80, -0.95), 21);
    return std::min<std::int64_t>(32767, round_half_up(gain));
  }

  std::int64_t gain(std::int64_t noise) const {
    if (noise <= 2) return quietest_[noise];
    const int octave = binary_digits(noise) - 1;
    const std::int64_t along = ((noise << 10) >> octave) - 1024;
    const auto [first, slope, bend] = parabolas_[octave];
    return first + (((((bend * along) >> 5) + 32 * slope) * along + 16384) >> 15);
  }

  std::array<std::int64_t, 3> quietest_{exact_gain(0), exact_gain(1), exact_gain(2)};
  std::array<Parabola, 40> parabolas_{};  // a band is below 2^24, and so its noise below 2^34
};

// About 64 ln(v). A device takes the bits after the leading one as the fraction of log2(v), and corrects that from a
// table, so one value in 200 differs from the rounded logarithm.
class TableLogarithm {
 public:
  TableLogarithm() {
    for (int i = 0; i <= segments; ++i) {
      const double fraction = static_cast<double>(i) / segments;
      corrections_[i] = round_half_up(65536 * (std::log2(1 + fraction) - fraction));
    }
  }

  std::int64_t of(std::int64_t value) const {
    if (value <= 1) return 0;
    constexpr std::int64_t q16_ln2 = 45426, segment_size = 65536 / segments;
    const std::int64_t whole = binary_digits(value) - 1, fraction = ((value << 16) >> whole) - 65536;
    const std::int64_t* ends = corrections_.data() + fraction / segment_size;
    const std::int64_t correction = ends[0] + (((ends[1] - ends[0]) * (fraction % segment_size)) >> 16);
    const std::int64_t natural = (q16_ln2 * ((whole << 16) + fraction + correction) + 32768) >> 16;
    return (64 * natural + 32768) >> 16;
  }

 private:
  static constexpr int segments = 128;
  std::array<std::int64_t, segments + 1> corrections_{};
};

class MicroFrontEnd final : public SpectralFrontEnd {
 public:
  explicit MicroFrontEnd(const FrameLayout& layout) : SpectralFrontEnd(layout), noise_(layout.mels) {
    for (int n = 0; n < layout.window; ++n) {
      const double angle = 2 * std::numbers::pi * (n + 0.5) / static_cast<double>(layout.window);
      hann_.push_back(static_cast<std::int32_t>(round_half_up(q12_one * (0.5 - 0.5 * std::cos(angle)))));
    }
    for (const MelBand& band : mel_bands(layout)) {
      Band& rounded = bands_.emplace_back();
      rounded.first_bin = band.first_bin;
      for (const double weight : band.weights) rounded.weights.push_back(round_half_up(q12_one * weight));
    }
  }

  void restart() override { std::ranges::fill(noise_, 0); }

  void compute(std::span<const float> samples, std::span<float> frames) override {
    const Index count = std::ssize(frames) / width(), mels = layout_.mels;
    for (Index t = 0; t < count; ++t) {
      const int headroom = fill_window(samples.data() + t * hop());
      fixed_point_fft(windowed_, bins_);
      for (Index b = 0; b < mels; ++b) {
        const std::int64_t signal = reduce_noise(b, amplitude(bands_[b]) >> headroom);
        const std::int64_t code = logarithm_.of(8 * gain_control_.apply(signal, noise_[b]));
        frames[t * mels + b] = static_cast<float>(static_cast<double>(code) / codes_a_feature);
      }
    }
  }

 private:
  struct Band {
    Index first_bin = 0;
    std::vector<std::int64_t> weights;
  };

  // Gives the bits by which it shifted the values up, to use all 16.
  int fill_window(const float* samples) {
    const std::int32_t* hann = hann_.data();
    std::int32_t* windowed = windowed_.data();
    const Index length = layout_.window;
    std::int32_t sizes = 0;  // or-ed, which has the digits of the largest
    for (Index n = 0; n < length; ++n) {
      // Made positive, so that the cast rounds down. The order of the bounds turns NaN into a number.
      const double lifted = std::min(65535.0, std::max(0.0, samples[n] * 32768.0 + 32768.5));
      windowed[n] = ((static_cast<std::int32_t>(lifted) - 32768) * hann[n]) >> 12;
      sizes |= std::abs(windowed[n]);
    }
    const int headroom = std::max(0, 15 - binary_digits(sizes));
    for (Index n = 0; n < length; ++n) windowed[n] *= 1 << headroom;
    return headroom;
  }

  std::int64_t amplitude(const Band& band) const {
    const FixedComplex* bin = bins_.data() + band.first_bin;
    std::int64_t energy = 0;
    for (const std::int64_t weight : band.weights) {
      energy += weight * (std::int64_t{bin->re} * bin->re + std::int64_t{bin->im} * bin->im);
      ++bin;
    }
    return round_half_up(std::sqrt(static_cast<double>(energy)));
  }

  // The estimate has 10 more bits than the signal.
  std::int64_t reduce_noise(Index band, std::int64_t signal) {
    const std::int64_t smoothing = noise_smoothing[band % 2], fine = signal << 10;
    std::int64_t& noise = noise_[band];
    noise = (fine * smoothing + noise * (16384 - smoothing)) >> 14;
    return std::max(std::max<std::int64_t>(fine - noise, 0) >> 10, (signal * least_signal_share) >> 14);
  }

  std::vector<std::int32_t> hann_;
  std::vector<Band> bands_;
  GainControl gain_control_;
  TableLogarithm logarithm_;
  std::array<std::int32_t, fixed_fft_size> windowed_{};  // zeros follow the window
  std::array<FixedComplex, fixed_fft_size / 2> bins_;
  std::vector<std::int64_t> noise_;  // of each band: all that one frame leaves to the next
};

}  // namespace

std::unique_ptr<FrontEnd> make_micro_front_end(const FrameLayout& layout) {
  return std::make_unique<MicroFrontEnd>(layout);
}

}  // namespace circlet
