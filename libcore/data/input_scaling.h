#pragma once

#include <span>
#include <vector>

#include "data/data_request.h"
#include "graph/port.h"

namespace circlet {

// Turns stored numbers, such as pixels, into the real values that one input takes.
class InputScaling {
 public:
  InputScaling() = default;
  // Channels are an image's, or else the last axis. Throws if the means or deviations do not fit them.
  InputScaling(const Preprocessing& steps, const Port& port, Index samples_per_run);

  // Throws as the constructor does.
  static void check(const Preprocessing& steps, const Port& port, Index samples_per_run) {
    static_cast<void>(InputScaling(steps, port, samples_per_run));
  }

  void apply(std::span<float> sample) const;

 private:
  std::vector<Rescale> channels_;  // empty where nothing changes
  Index channel_stride_ = 1;
};

}  // namespace circlet
