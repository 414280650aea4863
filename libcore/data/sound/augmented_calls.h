// Whole recordings kept as waveforms, whose calls are computed afresh after each random change.
#pragma once

#include "data/sound/clip_calls.h"
#include "data/sound/sound_benches.h"
#include "data/sound/waveform_changes.h"

namespace circlet {

// For a model that keeps state. A long recording is changed in stretches of a few seconds, each as a clip of its own,
// so that reading some calls costs no more than those stretches.
class AugmentedCalls {
 public:
  // Decodes the clips again, and the recordings in `noise`. The format is that of one call.
  AugmentedCalls(const PathList& paths, const ClipFormat& format, const std::optional<std::string>& noise,
                 const DataContext& context);

  // As ClipCalls::read.
  void read(Index clip, Index first_call, const EpochAugmentation& augmentation, std::span<float> out) const;
  const NoiseBank& noise() const { return noise_; }

 private:
  ClipFormat format_;
  Index clips_;
  Index call_samples_;  // from each call to the next
  Index stretch_calls_;
  NoiseBank noise_;
  ClipCalls waveforms_;  // with a call for each sample
  SoundBenches benches_;
};

}  // namespace circlet
