// Saves and restores weights, moments and ranges.
#pragma once

#include "format/checkpoint.h"
#include "jobs/session/training.h"
#include "runtime/executor.h"

namespace circlet {

// The values that last from step to step, where they lie in an executor's memory. The arguments outlive it.
class TrainingState {
 public:
  TrainingState(const Training& training, const Executor& executor);

  // Notes the current weights as the best so far. The training was planned with keep_best.
  void mark_best() const;
  // The model with the current weights, or with the best ones. Throws Diverged at one that is not finite.
  Model model(bool best) const;

  // Throws Diverged at a value that is not finite.
  std::vector<Checkpoint::State> saved() const;
  void restore(const std::vector<Checkpoint::State>& saved, const std::string& path) const;

 private:
  struct Slot {
    std::string name;
    NodeId variable = no_node;
    Parameter laid_out_like;
    bool is_optional = false;  // the first release's checkpoints lack it
  };

  std::span<float> values_of(NodeId variable, bool best) const;

  const Training& training_;
  const Executor& executor_;
  std::vector<Slot> slots_;
};

}  // namespace circlet
