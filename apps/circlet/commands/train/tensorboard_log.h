// The event file of --tensorboard.
#pragma once

#include <string>

#include "commands/train/followed_file.h"
#include "jobs/train/train.h"

namespace circlet::app {

// Every call throws Error.
class TensorBoardLog {
 public:
  // Starts a new file in the folder, which it creates. TensorBoard then drops what earlier files hold past that step.
  TensorBoardLog(const std::string& folder, Index resumed_step);

  void write(const StepReport& step);
  // At the epoch's last step, so that all curves share one axis.
  void write(const EpochReport& epoch);

 private:
  FollowedFile file_;
  Index step_;
};

}  // namespace circlet::app
