// A model compiled and planned for training.
#pragma once

#include <map>

#include "jobs/session/prepare.h"

namespace circlet {

// With the validation split, but without validation files.
Prepared prepare_to_train(const Model& model, const TrainSettings& settings, const Warn& warn);

std::vector<double> class_weights_of(const Dataset& data, int output, const ClassWeights& weights);

// Everything that is known before the first step. Throws OverBudget if no plan fits the settings' budget.
struct Training {
  Prepared prepared;
  Losses losses;
  Compiled compiled;
  std::map<NodeId, NodeId> best_copies;  // by variable, under --keep-best

  // `samples` stands in for data, and both may be absent.
  Training(const Model& model, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn);
  // For the selection that `lowered` was prepared with, in place of the settings'.
  Training(Prepared lowered, const TrainSettings& settings, std::optional<Index> samples, const Warn& warn);

  Plan plan() const;
};

}  // namespace circlet
