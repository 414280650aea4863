// How often a wake-word model wakes to other sound, and how often it misses its word.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/shape.h"

namespace circlet {

class Dataset;

struct WakeWordErrors {
  struct AtThreshold {
    double threshold = 0;  // a score above it wakes the device
    Index false_accepts = 0;
    Index misses = 0;
  };

  std::string name;  // of the word's class
  Index word_clips = 0;
  double other_seconds = 0;  // of the other clips' counted calls
  std::vector<AtThreshold> rows;

  std::optional<double> false_accepts_per_hour(const AtThreshold& row) const;
  std::optional<double> miss_rate(const AtThreshold& row) const;
};

// Counts each clip's activations at each threshold. None follows another within refractory_seconds.
class ActivationTally {
 public:
  // The data holds calls, and labels of two classes for a first output of `width` scores.
  ActivationTally(const Dataset& data, Index width, Index skipped);

  // Takes probabilities. A clip's calls come in their order; different clips may come from different threads.
  void add(Index clip, Index call, std::span<const float> scores);
  WakeWordErrors errors() const;

 private:
  static constexpr std::array thresholds{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};

  struct Activations {
    Index count = 0;
    Index next_call = 0;  // that can give one
  };

  const Dataset& data_;
  Index width_, word_class_, skipped_, refractory_calls_;
  std::vector<std::array<Activations, thresholds.size()>> clips_;
};

}  // namespace circlet
