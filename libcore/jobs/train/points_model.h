// The new head of a model whose data has keypoints.
#pragma once

#include "model/model.h"
#include "settings/settings.h"

namespace circlet {

// For the output that has this many points already, or else the first that can hold points.
void fit_to_keypoints(Model& model, const Entry& entry, Index keypoints, const TrainSettings& settings);

}  // namespace circlet
