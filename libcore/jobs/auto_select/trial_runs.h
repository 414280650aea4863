// Short runs that tell how well a selection would train. All go through the same shuffled batches, within the budget.
#pragma once

#include <vector>

#include "jobs/train/training.h"

namespace circlet {

struct ScoredParameters {
  Training training;  // that gave the gradients; it has no updates
  // For each parameter, by how much a step of the optimizer would lower the loss, to first order and for a learning
  // rate of 1.
  std::vector<double> scores;
};

// For a selection whose training fits the budget.
ScoredParameters score_parameters(const Prepared& prepared, const TrainSettings& settings, Index batches);

// Trains for some steps, and gives the mean loss of the later half of them; infinity if that is not finite.
double loss_after_trial(const Training& training, const TrainSettings& settings, Index steps);

}  // namespace circlet
