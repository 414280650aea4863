// A front end and its buffers for each thread, so that computing frames during a step allocates nothing.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "data/sound/clip_format.h"

namespace circlet {

class SoundBenches {
 public:
  // A thread's alone, for as long as it lasts.
  struct Lease {
    std::unique_lock<std::mutex> lock;
    FrontEnd& front_end;
    std::span<float> samples, frames;
  };

  // With buffers of so many floats.
  SoundBenches(const ClipFormat& format, Index samples, Index frame_values, int threads);

  // If none is free, the number picks the one to wait for.
  Lease lease(Index number) const;

 private:
  struct Bench {
    std::mutex in_use;
    std::unique_ptr<FrontEnd> front_end;
    std::vector<float> samples, frames;
  };

  mutable std::deque<Bench> benches_;
};

}  // namespace circlet
