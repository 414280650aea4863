// The noise that augmentation mixes into sound: the user's recordings, or else synthetic.
#pragma once

#include <cstdint>
#include <vector>

#include "data/files/data_request.h"
#include "io/byte_source.h"

namespace circlet {

class NoiseBank {
 public:
  NoiseBank() = default;
  // A folder, or one file. Throws one Error that names every recording which is unreadable or silent.
  NoiseBank(const std::string& path, int sample_rate, const DataContext& context);

  // Adds the stretch of noise that the key picks, whose recording is scaled to an RMS of `level`, and starts again at
  // its end. Safe from several threads at once, and allocates nothing.
  void add_to(std::span<float> samples, std::uint64_t key, float level) const;
  // Of the recordings' samples; 0 without any.
  std::uint32_t checksum() const { return checksum_; }

 private:
  struct Stretch {
    Index first = 0, length = 0;
    float rms = 0;
  };

  std::vector<Stretch> recordings_;
  std::shared_ptr<const ByteSource> samples_;
  std::uint32_t checksum_ = 0;
};

}  // namespace circlet
