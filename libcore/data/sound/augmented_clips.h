// Clips kept as waveforms, whose frames are computed afresh after each random change.
#pragma once

#include "data/files/path_list.h"
#include "data/sound/sound_benches.h"
#include "data/sound/waveform_changes.h"

namespace circlet {

class AugmentedClips {
 public:
  // Decodes the clips again, and the recordings in `noise`.
  AugmentedClips(const PathList& paths, const ClipFormat& format, const std::optional<std::string>& noise,
                 const DataContext& context);

  // Safe from several threads at once, and allocates nothing.
  void read(Index clip, const EpochAugmentation& augmentation, std::span<float> frames) const;
  const NoiseBank& noise() const { return noise_; }

 private:
  ClipFormat format_;
  NoiseBank noise_;
  std::shared_ptr<const ByteSource> waveforms_;
  SoundBenches benches_;
};

}  // namespace circlet
