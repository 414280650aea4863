// Log-mel spectra and their cosine transforms, as TensorFlow's tf.signal defines them.
#include <kissfft/kiss_fftr.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "data/sound/mel_bands.h"
#include "data/sound/spectral_front_end.h"

namespace circlet {
namespace {

class FloatFrontEnd final : public SpectralFrontEnd {
 public:
  explicit FloatFrontEnd(const FrameLayout& layout)
      : SpectralFrontEnd(layout),
        bands_(mel_bands(layout)),
        windowed_(layout.fft_size),
        spectrum_(layout.fft_size / 2 + 1),
        magnitudes_(spectrum_.size()),
        logs_(layout.mels) {
    using std::numbers::pi;
    const auto length = static_cast<double>(layout.window), mels = static_cast<double>(layout.mels);
    for (int n = 0; n < layout.window; ++n) {
      hann_.push_back(static_cast<float>(0.5 - 0.5 * std::cos(2 * pi * n / length)));
    }
    for (int c = 0; c < layout.coefficients; ++c) {
      for (int b = 0; b < layout.mels; ++b) {
        cosines_.push_back(std::sqrt(2 / mels) * std::cos(pi * c * (b + 0.5) / mels));
      }
    }
    std::size_t bytes = 0;
    kiss_fftr_alloc(static_cast<int>(layout.fft_size), 0, nullptr, &bytes);
    plan_memory_.resize(bytes);
    plan_ = kiss_fftr_alloc(static_cast<int>(layout.fft_size), 0, plan_memory_.data(), &bytes);
  }
  FloatFrontEnd(const FloatFrontEnd&) = delete;

  bool needs_whole_clip() const override { return layout_.kind == FeatureKind::MlperfKws; }

  void compute(std::span<const float> samples, std::span<float> frames) override {
    const Index count = std::ssize(frames) / width();
    if (count == 0) return;
    // The bands are linear in the samples, so they are divided in their place: in doubles, which no peak overflows.
    const double peak = needs_whole_clip() ? std::ranges::max(samples) : 0;
    for (Index t = 0; t < count; ++t) {
      measure_spectrum(samples.data() + t * hop());
      take_band_logs(peak > 0 ? 1 / peak : 1);
      write_frame(frames.data() + t * width());
    }
  }

 private:
  void measure_spectrum(const float* samples) {
    const float* hann = hann_.data();
    float* windowed = windowed_.data();
    for (Index n = 0; n < layout_.window; ++n) windowed[n] = samples[n] * hann[n];
    kiss_fftr(plan_, windowed, spectrum_.data());
    std::ranges::transform(spectrum_, magnitudes_.begin(), [](kiss_fft_cpx bin) {
      const double real = bin.r, imaginary = bin.i;
      return std::sqrt(real * real + imaginary * imaginary);
    });
  }

  void take_band_logs(double gain) {
    std::ranges::transform(bands_, logs_.begin(), [&](const MelBand& band) {
      const double* weights = band.weights.data();
      const double sum =
          std::inner_product(weights, weights + band.weights.size(), magnitudes_.data() + band.first_bin, 0.0);
      return std::log(gain * sum + 1e-6);
    });
  }

  void write_frame(float* frame) const {
    const double* logs = logs_.data();
    const Index mels = layout_.mels;
    for (Index i = 0; i < width(); ++i) {
      frame[i] = static_cast<float>(
          cosines_.empty() ? logs[i] : std::inner_product(logs, logs + mels, cosines_.data() + i * mels, 0.0));
    }
  }

  std::vector<MelBand> bands_;
  std::vector<float> hann_;
  std::vector<double> cosines_;  // [coefficients, mels]
  std::vector<std::byte> plan_memory_;
  kiss_fftr_cfg plan_ = nullptr;
  std::vector<float> windowed_;  // zeros follow the window
  std::vector<kiss_fft_cpx> spectrum_;
  std::vector<double> magnitudes_, logs_;
};

}  // namespace

std::unique_ptr<FrontEnd> make_float_front_end(const FrameLayout& layout) {
  return std::make_unique<FloatFrontEnd>(layout);
}

}  // namespace circlet
