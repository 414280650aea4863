#include "data/sound/recording.h"

#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <vector>

#include "data/sound/sound_file.h"
#include "io/loaded_library.h"

namespace circlet {
namespace {

constexpr int least_file_rate = 100, most_file_rate = 1'536'000;
// Files of floats may pass 1 a little. Those that hold 16-bit numbers would be clipped to a square wave.
constexpr float loudest_stored_sample = 100;
// Whatever the reads ask for, the file and the resampler see blocks of this size, and so give the same samples.
constexpr Index recording_block = 4096;

struct SoxrLibrary {
  LoadedLibrary library{"libsoxr.so.0", "libsoxr0"};
  CIRCLET_LOADED(soxr_create);
  CIRCLET_LOADED(soxr_process);
  CIRCLET_LOADED(soxr_delete);
};

const SoxrLibrary& soxr_library() {
  static const SoxrLibrary loaded;
  return loaded;
}

}  // namespace

struct Recording::Reader {
  Reader(const std::string& path, int sample_rate) : file(path) {
    if (file.rate() < least_file_rate || file.rate() > most_file_rate) {
      fail(Code::LimitExceeded, "expected a sample rate from {} to {} Hz, found {}", least_file_rate, most_file_rate,
           file.rate());
    }
    if (file.rate() == sample_rate) return;
    static std::mutex creating;  // soxr fills shared tables
    const std::lock_guard lock(creating);
    soxr_error_t error = nullptr;
    resampler = {soxr_library().soxr_create(file.rate(), sample_rate, 1, &error, nullptr, nullptr, nullptr),
                 soxr_library().soxr_delete};
    if (error != nullptr) fail(Code::BadData, "cannot resample {} Hz to {} Hz: {}", file.rate(), sample_rate, error);
    resampled.resize(recording_block);
  }

  // The mean of the channels, in place. Empty at the end.
  std::span<const float> next_mixed() {
    const Index count = file.read(rows), channels = file.channels();
    for (Index row = 0; row < count; ++row) {
      float sum = 0;
      for (Index i = row * channels; i < (row + 1) * channels; ++i) {
        if (!(std::abs(rows[i]) <= loudest_stored_sample)) {
          fail(Code::BadData, "expected finite samples in -1..1, found {} at sample {}", rows[i], mixed_so_far + row);
        }
        sum += rows[i];
      }
      rows[row] = sum / static_cast<float>(channels);
    }
    mixed_so_far += count;
    return std::span(rows).first(count);
  }

  // Likewise.
  std::span<const float> next_resampled() {
    for (;;) {
      if (unused.empty() && !is_draining) {
        unused = next_mixed();
        is_draining = unused.empty();
      }
      std::size_t taken = 0, made = 0;
      const soxr_error_t error =
          soxr_library().soxr_process(resampler.get(), is_draining ? nullptr : unused.data(), unused.size(), &taken,
                                      resampled.data(), resampled.size(), &made);
      if (error != nullptr) fail(Code::BadData, "cannot resample it: {}", error);
      unused = unused.subspan(taken);
      if (made > 0 || is_draining) return std::span(resampled).first(made);
    }
  }

  SoundFile file;
  std::vector<float> rows = std::vector<float>(recording_block * file.channels()), resampled;
  std::unique_ptr<soxr, decltype(&::soxr_delete)> resampler{nullptr, nullptr};
  std::span<const float> unused, ready;  // by the resampler, and for the next read
  Index mixed_so_far = 0;
  bool is_draining = false, has_ended = false;
};

Recording::Recording(const std::string& path, int sample_rate) : reader_(std::make_unique<Reader>(path, sample_rate)) {}

Recording::~Recording() = default;

Index Recording::read(std::span<float> out) {
  Reader& reader = *reader_;
  Index done = 0;
  while (done < std::ssize(out) && !reader.has_ended) {
    if (reader.ready.empty()) reader.ready = reader.resampler ? reader.next_resampled() : reader.next_mixed();
    reader.has_ended = reader.ready.empty();
    const Index count = std::min(std::ssize(out) - done, std::ssize(reader.ready));
    std::ranges::transform(reader.ready.first(count), out.begin() + done,
                           [](float sample) { return std::clamp(sample, -1.0F, 1.0F); });
    reader.ready = reader.ready.subspan(count);
    done += count;
  }
  return done;
}

}  // namespace circlet
