// Turns the training of one call of a streaming model into that of whole clips.
#pragma once

#include <memory>

#include "jobs/session/prepare.h"
#include "jobs/train/clip_windows.h"

namespace circlet {

inline bool learns_clips(const Workload& workload) { return workload.data && workload.data->holds_calls(); }

// Settles the calls to skip and, where no rate is given, the augmentation and the classes' weights. It follows from the
// model and the clips' lengths alone, so a resumed run comes to the same. Other data leaves the settings alone.
void settle_clip_settings(const Workload& workload, TrainSettings& settings);

// Null where there is no such data.
struct TrainingWindows {
  std::shared_ptr<const ClipWindows> training, validation;
};

// Replaces the forward pass by that over a window's calls. The settings are settled.
TrainingWindows unroll_over_clips(Prepared& prepared, const TrainSettings& settings);

}  // namespace circlet
