#include "data/sound/noise_bank.h"

#include <cmath>

#include "data/files/file_decoding.h"
#include "data/files/mix.h"
#include "data/files/sample_folder.h"
#include "data/sound/recording.h"
#include "format/checksum.h"

namespace circlet {
namespace {

// White noise through a low-pass of one pole, which the key sets between none (a hiss) and a rumble.
void add_synthetic_noise(std::span<float> samples, std::uint64_t key, float level) {
  const float pole = 1 - std::exp2(-5 * unit_fraction(mix_bits(key)));
  const float drive = level * std::sqrt(12 * (1 - pole * pole));  // a uniform draw has a variance of 1/12
  float value = 0;
  for (float& sample : samples) {
    key += golden_ratio;
    value = pole * value + drive * (unit_fraction(mix_bits(key)) - 0.5F);
    sample += value;
  }
}

}  // namespace

// Every process reads them all, in order.
NoiseBank::NoiseBank(const std::string& path, int sample_rate, const DataContext& context) {
  const PathList paths = list_samples(path, SampleKind::Clips, context.warn);
  Spool all("the recordings of noise");
  std::vector<float> block(4096);
  const auto append = [&](Index /*file*/, const std::string& file) {
    Recording recording(file, sample_rate);
    Stretch stretch{.first = all.size() / Index{sizeof(float)}};
    double energy = 0;
    while (const Index count = recording.read(block)) {
      const std::span<const float> samples = std::span(block).first(count);
      for (const double sample : samples) energy += sample * sample;
      all.append(std::as_bytes(samples));
      checksum_ = crc32_of(std::as_bytes(samples), checksum_);
      stretch.length += count;
    }
    stretch.rms = static_cast<float>(std::sqrt(energy / static_cast<double>(stretch.length)));
    if (!(stretch.rms > 1e-7F)) fail(Code::BadData, "expected noise, found silence");
    recordings_.push_back(stretch);
    return std::span<const std::byte>();
  };
  FileDecoding decoding(paths, "recordings of noise", 0, Cluster::alone());
  decoding.run({.progress = context.progress}, [&] { return FileDecoding::Decode(append); });
  decoding.finish(context.progress);
  samples_ = all.finish();
}

void NoiseBank::add_to(std::span<float> samples, std::uint64_t key, float level) const {
  if (recordings_.empty()) return add_synthetic_noise(samples, key, level);
  const Stretch& recording = recordings_[mix_bits(key) % recordings_.size()];
  const float scale = level / recording.rms;
  auto position = static_cast<Index>(mix_bits(key + golden_ratio) % recording.length);
  std::array<float, 4096> noise;
  while (!samples.empty()) {
    const Index count = std::min({std::ssize(samples), std::ssize(noise), recording.length - position});
    samples_->read((recording.first + position) * Index{sizeof(float)},
                   std::as_writable_bytes(std::span(noise).first(count)));
    for (Index i = 0; i < count; ++i) samples[i] += scale * noise[i];
    samples = samples.subspan(count);
    position = (position + count) % recording.length;
  }
}

}  // namespace circlet
