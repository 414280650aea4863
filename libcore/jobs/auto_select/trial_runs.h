// Short runs that tell how well a selection would train. Each executes the training's own plan, on the same shuffled
// batches, and takes no other memory.
#pragma once

#include <vector>

#include "jobs/train/training.h"

namespace circlet {

// For each of the training's parameters, by how much a step of its optimizer would lower the loss, to first order and
// for a learning rate of 1.
std::vector<double> score_parameters(const Training& training, const TrainSettings& settings, Index batches);

// Trains for some steps, and gives the mean loss of the later half of them; infinity if that is not finite.
double loss_after_trial(const Training& training, const TrainSettings& settings, Index steps);

}  // namespace circlet
