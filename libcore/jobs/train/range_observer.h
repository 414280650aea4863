// Moves a quantized model's ranges during training.
#pragma once

#include <vector>

#include "jobs/session/session.h"
#include "jobs/train/training.h"

namespace circlet {

// The free ones move as the loss asks, at a pace that the learning rate sets. The arguments outlive it.
class RangeObserver {
 public:
  RangeObserver(const Training& training, Session& session);

  // After a step on this many samples. Throws Diverged at a value that is not finite.
  void observe(const Metrics& metrics, float learning_rate, Index samples);

 private:
  const Training& training_;
  Session& session_;
  std::vector<float> least_widths_;
};

}  // namespace circlet
