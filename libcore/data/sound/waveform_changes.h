// Random changes to a waveform, for training. docs/sound.md gives their ranges.
#pragma once

#include <span>

#include "data/files/augmentation.h"
#include "data/sound/noise_bank.h"

namespace circlet {

// In place, for a clip of any length. `number` is the sample's in its files. Allocates nothing.
void augment_waveform(std::span<float> samples, int sample_rate, const NoiseBank& noise,
                      const EpochAugmentation& augmentation, Index number);

}  // namespace circlet
