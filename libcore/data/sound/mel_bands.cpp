#include "data/sound/mel_bands.h"

#include <algorithm>
#include <cmath>

#include "base/diagnostic.h"

namespace circlet {
namespace {

double hertz_to_mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

}  // namespace

std::vector<MelBand> mel_bands(const FrameLayout& layout) {
  const double bin_hz = static_cast<double>(layout.sample_rate) / static_cast<double>(layout.fft_size);
  const double low = hertz_to_mel(layout.low_hz);
  const double spacing = (hertz_to_mel(layout.high_hz) - low) / static_cast<double>(layout.mels + 1);
  std::vector<MelBand> bands(layout.mels);
  const auto add = [&](Index band, Index bin, double weight) {
    if (band < 0 || band >= layout.mels) return;
    if (bands[band].weights.empty()) bands[band].first_bin = bin;
    bands[band].weights.push_back(weight);
  };
  // A bin between two edges is on the rise of one band and on the fall of the band before.
  for (Index bin = 1; bin <= layout.fft_size / 2; ++bin) {
    const double place = (hertz_to_mel(static_cast<double>(bin) * bin_hz) - low) / spacing;
    const bool is_in_a_band = place > 0 && place < static_cast<double>(layout.mels + 1);
    if (!is_in_a_band) continue;
    const double edge = std::floor(place);
    add(static_cast<Index>(edge), bin, place - edge);
    add(static_cast<Index>(edge) - 1, bin, 1 - (place - edge));
  }
  if (std::ranges::all_of(bands, [](const MelBand& band) { return band.weights.empty(); })) {
    fail(Code::BadData,
         "@features '{}': expected a bin of the FFT between low and high, found none, as they are {} Hz apart; "
         "lengthen the window, which is in milliseconds, or widen the range",
         layout.text, bin_hz);
  }
  return bands;
}

}  // namespace circlet
