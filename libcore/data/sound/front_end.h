// Front ends, which turn sound into the frames that a model takes. docs/audio-features.md defines each.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/shape.h"

namespace circlet {

inline constexpr int default_sample_rate = 16000, highest_sample_rate = 768000;

// Throws std::invalid_argument, whose text says what was expected, unless this is "NAME[,KEY=VALUE...]".
void check_features(std::string_view text);

// Holds one recording's state and scratch, so each thread needs its own. Only making one allocates.
class FrontEnd {
 public:
  virtual ~FrontEnd() = default;

  // Frame t is made from the window() samples that begin at t * hop(), and has width() values.
  virtual Index window() const = 0;
  virtual Index hop() const = 0;
  virtual Index width() const = 0;
  // With every key spelled out, as a model remembers it. Nothing for the waveform.
  virtual std::optional<std::string> features() const = 0;
  // Whether a frame depends on the largest value of all the samples of a call to compute().
  virtual bool needs_whole_clip() const { return false; }

  // Forgets what earlier frames left behind, for a new recording.
  virtual void restart() {}
  // The next frames.size() / width() frames, from samples_for() that many samples in -1..1.
  virtual void compute(std::span<const float> samples, std::span<float> frames) = 0;

  Index samples_for(Index frames) const { return frames > 0 ? window() + (frames - 1) * hop() : 0; }
  Index frames_in(Index samples) const { return samples < window() ? 0 : (samples - window()) / hop() + 1; }
};

// Without features, each sample is a frame of one value. Throws Error if they do not suit the rate.
std::unique_ptr<FrontEnd> make_front_end(const std::optional<std::string>& features, int sample_rate);

}  // namespace circlet
