// The front ends that look at a window's spectrum: those in floats, and TFLite Micro's in integers.
#pragma once

#include <memory>
#include <utility>

#include "data/sound/feature_spec.h"
#include "data/sound/front_end.h"

namespace circlet {

class SpectralFrontEnd : public FrontEnd {
 public:
  explicit SpectralFrontEnd(FrameLayout layout) : layout_(std::move(layout)) {}

  Index window() const final { return layout_.window; }
  Index hop() const final { return layout_.hop; }
  Index width() const final { return layout_.width(); }
  std::optional<std::string> features() const final { return layout_.text; }

 protected:
  const FrameLayout layout_;
};

// log-mel, mfcc and mlperf-kws.
std::unique_ptr<FrontEnd> make_float_front_end(const FrameLayout& layout);
// micro-speech and micro-wake-word.
std::unique_ptr<FrontEnd> make_micro_front_end(const FrameLayout& layout);

}  // namespace circlet
