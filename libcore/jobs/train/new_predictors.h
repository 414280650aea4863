// Applies the settings for new classes to a detector or a segmenter, which may predict them in many layers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "jobs/session/prepare.h"

namespace circlet {

// With new class predictors and their names. Nothing for a model whose one head gives its classes or values.
// `whole` is the settings' entry, which can run, and `labelling` that of their data.
std::optional<Model> with_new_predictors(const Model& model, const Entry& whole, Labelling labelling,
                                         const TrainSettings& settings, const Warn& warn);

// The operators that predict such a model's classes, in order; none for any other.
std::vector<int> class_predictors(const Workload& workload);

// Zeroes the gradients of the predictors' units, but for the classes that the data holds, less any background.
void hold_absent_classes(Prepared& prepared, std::span<NodeId> gradients);

}  // namespace circlet
