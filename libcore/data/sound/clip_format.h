// How clips fill a model's input: their rate, their front end, and the number of frames.
#pragma once

#include "data/sound/front_end.h"

namespace circlet {

struct ClipFormat {
  std::optional<std::string> features;  // with every key spelled out
  int sample_rate = default_sample_rate;
  Index frames = 0, width = 1;  // of one sample of the input
  Index samples = 0;            // that those frames are made from

  std::unique_ptr<FrontEnd> front_end() const { return make_front_end(features, sample_rate); }
  Index values() const { return frames * width; }
};

}  // namespace circlet
