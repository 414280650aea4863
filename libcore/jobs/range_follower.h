#pragma once

#include <vector>

#include "jobs/training.h"
#include "runtime/executor.h"

namespace circlet {

// Moves a quantized model's free ranges towards the values of each step. The arguments outlive it.
class RangeFollower {
 public:
  RangeFollower(const Training& training, const Executor& executor, Cluster& cluster);

  // After a step. Throws Diverged at a value that is not finite.
  void follow();

 private:
  const Prepared& prepared_;
  const Executor& executor_;
  Cluster& cluster_;
  std::vector<float> least_widths_;
  std::vector<float> reach_;  // [ranges, 2]: minus the lowest value of a step, and the highest
};

}  // namespace circlet
