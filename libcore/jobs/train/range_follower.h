// Moves a quantized model's ranges during training.
#pragma once

#include <vector>

#include "jobs/train/training.h"
#include "runtime/executor.h"

namespace circlet {

// Moves a quantized model's free ranges as the loss asks, at a pace that the learning rate sets. The arguments outlive
// it.
class RangeFollower {
 public:
  RangeFollower(const Training& training, const Executor& executor, Cluster& cluster);

  // After a step. Throws Diverged at a value that is not finite.
  void follow();

 private:
  // Over the cluster.
  void gather_evidence();
  RangeEvidence evidence(Index slot) const;

  const Training& training_;
  const Executor& executor_;
  Cluster& cluster_;
  std::vector<float> least_widths_;
  std::vector<float> maxima_;  // [ranges, 2]: minus the lowest value of a step, and the highest
  std::vector<double> sums_;   // each range's Pressure
};

}  // namespace circlet
