#include "data/sound/sound_benches.h"

#include <algorithm>

namespace circlet {

SoundBenches::SoundBenches(const ClipFormat& format, Index samples, Index frame_values, int threads)
    : benches_(std::max(threads, 1)) {
  for (Bench& bench : benches_) {
    bench.front_end = format.front_end();
    bench.samples.resize(samples);
    bench.frames.resize(frame_values);
  }
}

SoundBenches::Lease SoundBenches::lease(Index number) const {
  for (Bench& bench : benches_) {
    if (std::unique_lock lock(bench.in_use, std::try_to_lock); lock.owns_lock()) {
      return {std::move(lock), *bench.front_end, bench.samples, bench.frames};
    }
  }
  Bench& awaited = benches_[number % std::ssize(benches_)];
  return {std::unique_lock(awaited.in_use), *awaited.front_end, awaited.samples, awaited.frames};
}

}  // namespace circlet
