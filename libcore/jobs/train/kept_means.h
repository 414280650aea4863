// Keeps a classifier's class means true to the layers ahead of its head.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

// Whether the written model is to have them: it is a classifier, and had them or gets a new head.
bool keeps_class_means(const Model& original, const Workload& workload, const TrainSettings& settings);

// Ahead of training, drops those that it will make wrong.
void drop_stale_means(Workload& workload, const Model& original, const TrainSettings& settings);

// After training, measures them anew if they were dropped or never there.
Model with_class_means(Model trained, const Workload& workload, const RunSettings& settings);

}  // namespace circlet
