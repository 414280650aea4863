// Random changes to training samples. They follow from a key alone, so a resumed run repeats them.
#pragma once

#include <cstdint>

namespace circlet {

struct Augmentation {
  bool flip = false;   // left to right, half of the time
  bool shift = false;  // by up to an eighth of the height and of the width, or in time
  bool noise = false;  // of sound
  bool gain = false;   // likewise

  bool any() const { return flip || shift || noise || gain; }
};

// The changes of one epoch.
struct EpochAugmentation {
  Augmentation kinds;
  std::uint64_t seed = 0;
  int epoch = 0;
};

}  // namespace circlet
