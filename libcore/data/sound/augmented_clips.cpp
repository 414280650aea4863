#include "data/sound/augmented_clips.h"

#include "data/sound/clip_decoding.h"

namespace circlet {

AugmentedClips::AugmentedClips(const PathList& paths, const ClipFormat& format, const std::optional<std::string>& noise,
                               const DataContext& context)
    : format_(format),
      noise_(noise ? NoiseBank(*noise, format.sample_rate, context) : NoiseBank()),
      benches_(format, format.samples, 0, context.threads) {
  DataContext again = context;
  again.warn = nullptr;
  waveforms_ = decode_clips(
      paths, {.sample_rate = format.sample_rate, .frames = format.samples, .samples = format.samples}, again);
}

void AugmentedClips::read(Index clip, const EpochAugmentation& augmentation, std::span<float> frames) const {
  const SoundBenches::Lease bench = benches_.lease(clip);
  const std::span<std::byte> bytes = std::as_writable_bytes(bench.samples);
  waveforms_->read(clip * std::ssize(bytes), bytes);
  augment_waveform(bench.samples, format_.sample_rate, noise_, augmentation, clip);
  bench.front_end.restart();
  bench.front_end.compute(bench.samples, frames);
}

}  // namespace circlet
