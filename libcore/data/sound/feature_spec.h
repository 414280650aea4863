// What the text "NAME[,KEY=VALUE...]" says, and what that comes to at a sample rate.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/shape.h"

namespace circlet {

enum class FeatureKind { MicroSpeech, MicroWakeWord, MlperfKws, LogMel, Mfcc };

// A model takes the integer front ends' features divided by this.
inline constexpr double codes_a_feature = 25.6;

struct FeatureSpec {
  FeatureKind kind = FeatureKind::LogMel;
  double window_ms = 25, hop_ms = 10;
  Index mels = 40;
  double low_hz = 125;
  std::optional<double> high_hz;  // the default depends on the rate
  Index coefficients = 0;         // none where a frame holds the bands themselves
};

// Throws std::invalid_argument, whose text says what was expected.
FeatureSpec parse_feature_spec(std::string_view text);

struct FrameLayout {
  FeatureKind kind = FeatureKind::LogMel;
  std::string text;  // with every key spelled out
  int sample_rate = 0;
  Index window = 0, hop = 0, fft_size = 0;  // in samples
  Index mels = 0, coefficients = 0;
  double low_hz = 0, high_hz = 0;

  Index width() const { return coefficients > 0 ? coefficients : mels; }
  bool is_integer() const { return kind == FeatureKind::MicroSpeech || kind == FeatureKind::MicroWakeWord; }
};

// Throws Error if the text is damaged or does not suit the rate.
FrameLayout frame_layout(std::string_view features, int sample_rate);

}  // namespace circlet
