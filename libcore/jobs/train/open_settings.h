// Settling what the user left open, in the order in which a training learns enough to do so.
#pragma once

#include "format/checkpoint.h"
#include "jobs/train/training.h"

namespace circlet {

// A resumed training keeps what it chose at its start, and what were the defaults of the release that began it.
void settle_from_checkpoint(const CheckpointSource& source, TrainSettings& settings);

// An autoencoder holds out some normal samples for its threshold, since it errs less on those that it has learned.
void settle_validation(const Workload& workload, TrainSettings& settings);

// A new head trains alone unless there are enough samples for the other layers. `whole` has everything selected.
void settle_selection(const Prepared& whole, std::optional<Index> samples, TrainSettings& settings);

// The epochs, the rate and its schedule. `poll` may throw between steps.
void settle_pace(const Training& training, TrainSettings& settings, const std::function<void()>& poll);

}  // namespace circlet
