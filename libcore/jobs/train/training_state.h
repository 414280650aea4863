// Saves and restores weights, moments and ranges.
#pragma once

#include "format/checkpoint.h"
#include "jobs/session/session.h"
#include "jobs/train/training.h"

namespace circlet {

// The values that last from step to step, where they lie in a session's memory. The arguments outlive it.
class TrainingState {
 public:
  TrainingState(const Training& training, Session& session);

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

  std::span<const float> values_of(NodeId variable, bool best) const;

  const Training& training_;
  Session& session_;
  std::vector<Slot> slots_;
};

}  // namespace circlet
