// The choices that a plan makes about threads and micro-batches.
#pragma once

#include "base/shape.h"

namespace circlet {

// How a batch is spread over threads and time. A "run" is one run of the model: one sample, unless its batch is fixed.
struct Strategy {
  Index runs_per_batch = 1;
  int threads = 1;
  int micro_batch = 1;  // runs that go through the graph together
  // All threads work on each node of one micro-batch. Otherwise each is a worker with its own samples and gradients.
  bool share_operators = false;
  Index scratch_goal = Index{1} << 17;  // floats; one of the target's
  int processes = 1;                    // that each take runs_per_batch runs of a step

  int workers() const { return share_operators ? 1 : threads; }
  // No worker takes more than one micro-batch in a step.
  bool single_pass() const { return Index{micro_batch} * workers() >= runs_per_batch; }
  bool allows_early_updates() const { return processes == 1 && workers() == 1 && single_pass(); }
};

}  // namespace circlet
