// Makes zeros between steps: the same share of each large layer, the smallest first, along a cubic.
#pragma once

#include <string>
#include <vector>

#include "format/checkpoint.h"
#include "jobs/train/held_zeros.h"
#include "jobs/train/training.h"

namespace circlet {

// Does nothing for a training that neither prunes nor holds zeros. The training outlives it.
class Pruner {
 public:
  // Throws where the layers that train cannot give the share.
  Pruner(const Training& training, const Pruning& pruning);

  // For each new session.
  void start(Session& session) const;
  // Ahead of each step, which count from 1. The first half of `steps` makes the zeros. Allocates nothing.
  void prune(Session& session, Index step, Index steps) const;
  // The first epoch whose every step has all the zeros, or else the last, which ends with them.
  int first_pruned_epoch(int epochs, Index steps_per_epoch) const;

 private:
  struct Layer {
    NodeId variable = no_node;
    std::vector<NodeId> moments;
    Index weights = 0, first_zeros = 0, last_zeros = 0;
  };

  void share_out(double share, ZeroCount all);

  const Training& training_;
  std::vector<Parameter> held_;
  std::vector<Layer> layers_;
};

// For a checkpoint after `step`: whether all the zeros are made, and the epochs that the run began with. A resumed run
// keeps those for its pruning, even if it is given more.
Checkpoint::State pruning_state(int epochs, Index steps_per_epoch, Index step);
int stored_pruning_epochs(const Checkpoint& checkpoint, int most_epochs, const std::string& path);
bool is_partly_pruned(const Checkpoint& checkpoint);

}  // namespace circlet
