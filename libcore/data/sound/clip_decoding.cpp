#include "data/sound/clip_decoding.h"

#include <algorithm>
#include <array>

#include "data/files/file_decoding.h"
#include "data/files/odd_data.h"
#include "data/sound/recording.h"

namespace circlet {
namespace {

// Reads on to the end, where a fault may lie, and gives the clip's whole length.
Index read_whole_clip(const std::string& path, int sample_rate, std::span<float> samples) {
  Recording recording(path, sample_rate);
  Index length = recording.read(samples);
  std::ranges::fill(samples.subspan(length), 0.0F);
  std::array<float, 4096> rest;
  while (const Index count = recording.read(rest)) length += count;
  return length;
}

}  // namespace

std::shared_ptr<const ByteSource> decode_clips(const PathList& paths, const ClipFormat& format,
                                               const DataContext& context) {
  require_same_files(paths, "clips",
                     fmt::format("{} frames of {} at {} Hz", format.frames, format.features.value_or("the waveform"),
                                 format.sample_rate),
                     *context.cluster);
  std::mutex mutex;
  Index first_long_clip = paths.size();
  FileDecoding decoding(paths, "clips", format.values() * Index{sizeof(float)}, *context.cluster);
  decoding.run(context, [&]() -> FileDecoding::Decode {
    return [&, front_end = std::shared_ptr(format.front_end()), samples = std::vector<float>(format.samples),
            frames = std::vector<float>(format.values())](Index clip, const std::string& path) mutable {
      if (read_whole_clip(path, format.sample_rate, samples) > 2 * format.samples) {
        const std::lock_guard lock(mutex);
        first_long_clip = std::min(first_long_clip, clip);
      }
      front_end->restart();
      front_end->compute(samples, frames);
      return std::as_bytes(std::span(frames));
    };
  });
  auto frames = decoding.finish(context.progress);
  if (first_long_clip < paths.size()) {
    warn_of_odd_data(context.warn, "the input takes only the first {:.3g} s of a clip, which is under half of {}",
                     static_cast<double>(format.samples) / format.sample_rate, paths[first_long_clip]);
  }
  return frames;
}

}  // namespace circlet
