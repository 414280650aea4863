// Shuffling.
#pragma once

#include <cstdint>

#include "base/shape.h"

namespace circlet {

// One epoch's order of the samples: a permutation computed on demand, so that it takes no memory and a position in
// it is all that resuming needs. It depends on the seed and the epoch alone, on every platform.
class SampleOrder {
 public:
  static SampleOrder in_file_order(Index samples);
  static SampleOrder shuffled(Index samples, std::uint64_t seed, Index epoch);

  Index size() const { return samples_; }
  Index operator[](Index position) const;

 private:
  Index samples_ = 0;
  bool shuffled_ = false;
  std::uint64_t key_ = 0;
};

}  // namespace circlet
