// Triangles on the mel scale, as weights of the few FFT bins that each covers.
#pragma once

#include <vector>

#include "data/sound/feature_spec.h"

namespace circlet {

struct MelBand {
  Index first_bin = 0;
  std::vector<double> weights;  // none if the band lies between two bins
};

// Throws Error if no band has a bin, since every sound would then give the same frames.
std::vector<MelBand> mel_bands(const FrameLayout& layout);

}  // namespace circlet
