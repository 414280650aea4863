#include "data/sound/augmented_calls.h"

#include <algorithm>

namespace circlet {
namespace {

constexpr Index stretch_seconds = 4;

}  // namespace

AugmentedCalls::AugmentedCalls(const PathList& paths, const ClipFormat& format, const std::optional<std::string>& noise,
                               const DataContext& context)
    : format_(format),
      clips_(paths.size()),
      call_samples_(format.frames * format.front_end()->hop()),
      stretch_calls_(std::max<Index>(1, stretch_seconds * format.sample_rate / call_samples_)),
      noise_(noise ? NoiseBank(*noise, format.sample_rate, context) : NoiseBank()),
      waveforms_(paths, {{.sample_rate = format.sample_rate, .frames = 1, .samples = 1}, 1}, context),
      benches_(format, (stretch_calls_ - 1) * call_samples_ + format.samples, stretch_calls_ * format.values(),
               context.threads) {}

void AugmentedCalls::read(Index clip, Index first_call, const EpochAugmentation& augmentation,
                          std::span<float> out) const {
  const SoundBenches::Lease bench = benches_.lease(clip);
  const Index values = format_.values(), end = first_call + std::ssize(out) / values;
  for (Index stretch = first_call / stretch_calls_; stretch * stretch_calls_ < end; ++stretch) {
    const Index start = stretch * stretch_calls_, calls = std::min(stretch_calls_, end - start);
    const std::span<float> samples =
        bench.samples.first(std::min(std::ssize(bench.samples), waveforms_.calls(clip) - start * call_samples_));
    waveforms_.read(clip, start * call_samples_, samples);
    augment_waveform(samples, format_.sample_rate, noise_, augmentation, clip + stretch * clips_);
    const std::span<float> frames = bench.frames.first(calls * values);
    bench.front_end.restart();
    bench.front_end.compute(samples.first(bench.front_end.samples_for(calls * format_.frames)), frames);
    const Index from = std::max(start, first_call);
    std::ranges::copy(frames.subspan((from - start) * values), out.begin() + (from - first_call) * values);
  }
}

}  // namespace circlet
