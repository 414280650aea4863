// How long and how fast to train, where the user has not said.
#pragma once

#include "jobs/train/training.h"

namespace circlet {

// Five, or more where that would be only a few steps, and steps are cheap. A large decoder takes two or more.
int choose_epochs(const Training& training, const TrainSettings& settings);

// The trials are judged on no more than this many samples, the last of watching_order().
Index most_judged_samples(const Dataset& data);

// The rate, among 0.001 and its neighbours by factors of about 3, whose first steps leave the lowest loss. Each trial
// runs in the training's own plan, and in every process of the cluster. `poll` may throw between steps. A large
// decoder gets a usual rate without trials.
double choose_learning_rate(const Training& training, const TrainSettings& settings, const std::function<void()>& poll);

}  // namespace circlet
