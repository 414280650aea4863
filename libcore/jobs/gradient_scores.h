#pragma once

#include <vector>

#include "jobs/training.h"

namespace circlet {

// For each of the training's parameters, by how much a step of its optimizer would lower the loss, to first order and
// for a learning rate of 1. Runs the training's own plan on the start of a shuffled epoch, and uses no other memory.
std::vector<double> score_parameters(const Training& training, const TrainSettings& settings, Index batches);

}  // namespace circlet
