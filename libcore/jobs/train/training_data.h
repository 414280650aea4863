// The data that a model trains and is validated on.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

// Suits the pictures' range to the model, and holds out the validation split.
Prepared with_training_data(Prepared prepared, const TrainSettings& settings);
// The settings' validation files, read as the training data is.
std::shared_ptr<const Dataset> open_validation(const Workload& workload, const TrainSettings& settings,
                                               const Warn& warn);

std::vector<double> class_weights_of(const Dataset& data, int output, const ClassWeights& weights);
// As scikit-learn's: every class that occurs adds up to the same weight, and the mean over the samples is 1.
std::vector<double> balanced_weights(const std::vector<Index>& counts);

}  // namespace circlet
