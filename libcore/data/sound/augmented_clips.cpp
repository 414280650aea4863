#include "data/sound/augmented_clips.h"

#include "data/sound/clip_decoding.h"

namespace circlet {

AugmentedClips::AugmentedClips(const PathList& paths, const ClipFormat& format, const std::optional<std::string>& noise,
                               const DataContext& context)
    : format_(format),
      noise_(noise ? NoiseBank(*noise, format.sample_rate, context) : NoiseBank()),
      benches_(std::max(context.threads, 1)) {
  DataContext again = context;
  again.warn = nullptr;
  waveforms_ = decode_clips(
      paths, {.sample_rate = format.sample_rate, .frames = format.samples, .samples = format.samples}, again);
  for (Bench& bench : benches_) {
    bench.front_end = format.front_end();
    bench.samples.resize(format.samples);
  }
}

AugmentedClips::Bench& AugmentedClips::lock_bench(Index clip) const {
  for (Bench& bench : benches_) {
    if (bench.in_use.try_lock()) return bench;
  }
  Bench& awaited = benches_[clip % std::ssize(benches_)];
  awaited.in_use.lock();
  return awaited;
}

void AugmentedClips::read(Index clip, const EpochAugmentation& augmentation, std::span<float> frames) const {
  Bench& bench = lock_bench(clip);
  const std::lock_guard lock(bench.in_use, std::adopt_lock);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(bench.samples));
  waveforms_->read(clip * std::ssize(bytes), bytes);
  augment_waveform(bench.samples, format_.sample_rate, noise_, augmentation, clip);
  bench.front_end->restart();
  bench.front_end->compute(bench.samples, frames);
}

}  // namespace circlet
