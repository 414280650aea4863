// What training adds to NAME.c and NAME.h.
#pragma once

#include "backends/c/source_file.h"
#include "jobs/c_export/c_training.h"

namespace circlet {

// NAME_train and NAME_check_state.
void define_training(const CTraining& training, const std::string& prefix, c::SourceFile& source);
std::string declare_training(const CTraining& training, const std::string& prefix);

}  // namespace circlet
