// A model compiled and planned for training.
#pragma once

#include <map>

#include "fit/replay.h"
#include "jobs/session/prepare.h"
#include "jobs/train/clip_training.h"
#include "jobs/train/training_batch.h"

namespace circlet {

class Lessons;

// Everything that is known before the first step.
struct Training : Planned {
  Losses losses;
  TrainingWindows windows;
  std::map<NodeId, NodeId> best_copies;  // by variable, where the best epoch's weights are kept
  std::shared_ptr<const TaughtScores> taught, taught_validation;
  std::optional<std::uint32_t> teacher_checksum;

  TrainingSamples samples() const { return {*data, windows.training.get(), taught.get()}; }
  TrainingSamples validation_samples() const {
    return {*validation, windows.validation.get(), taught_validation.get()};
  }
};

// Adds the losses, the backward pass and the updates, for the selection that was prepared and not the settings'.
// `samples` stands in for data, and both may be absent. Throws OverBudget if no plan fits the settings' budget.
Training compile_training(Prepared prepared, TrainSettings settings, std::optional<Index> samples, const Warn& warn,
                          std::optional<Replay> replay = {}, const Lessons* lessons = nullptr);

// Likewise, but a step does something else with the gradients, one for each parameter, and updates nothing.
using GradientUse = std::function<void(std::span<const Value> gradients)>;
Training compile_gradients(Prepared prepared, TrainSettings settings, const GradientUse& use);

}  // namespace circlet
