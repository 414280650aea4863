// A model compiled and planned for training in exported C.
#pragma once

#include "backends/c/state_layout.h"
#include "jobs/c_export/c_program.h"

namespace circlet {

struct CTraining {
  CProgram program;
  c::TrainingRule rule;
  c::StateLayout state;
};

// The settings' batch size counts calls.
CTraining compile_c_training(const Model& model, TrainSettings settings, const Warn& warn);

}  // namespace circlet
