// Applies the settings for a new head.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

class Teacher;

// The model that a training starts from: with a new head and its class names if the settings ask for one.
// Those are the teacher's, if there is one.
Model headed_model(const Model& model, const TrainSettings& settings, const Warn& warn,
                   const Teacher* teacher = nullptr);

// Replaces a new head's random weights with ones fitted to the prepared data, if the settings and the head allow it.
// `poll` may throw between samples.
void start_head(Model& headed, const Prepared& prepared, const TrainSettings& settings,
                const std::function<void()>& poll);

}  // namespace circlet
