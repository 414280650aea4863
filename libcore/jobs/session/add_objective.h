// Chooses what a workload's training minimizes, and adds it to the forward pass.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

// Whether the targets are lists of objects. Without data, a detector's are taken to be.
bool learns_boxes(const Workload& workload);
bool learns_points(const Workload& workload);
bool learns_text(const Workload& workload);

// The objective of boxes, keypoints or text if it learns those, and otherwise a loss on each output that has a target.
Losses add_objective(Prepared& prepared, const LossOptions& options);

// The constants that a selection chooses from. Those with which YOLO decodes its boxes are not among them.
std::vector<ConstantUse> selectable_uses(const Workload& workload, ParameterRule rule);

}  // namespace circlet
