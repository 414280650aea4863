// The objective for targets that are labels or have their output's shape: a fused loss on each output.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compile/lower.h"
#include "compile/objective.h"
#include "data/dataset.h"
#include "kernels/loss.h"

namespace circlet {

struct LossOptions {
  std::optional<kernels::Loss> kind;  // without one, it follows from the output's last operator and targets
  double label_smoothing = 0;
  // May be null. Asked for the output that gives the accuracy.
  std::function<std::vector<double>(int output)> class_weights;
  // The sink is given the wanted and the predicted class of each row of that output, unless a row has several.
  bool reports_classes = false;
};

struct Losses {
  Objective objective;
  kernels::Loss first_kind = kernels::Loss::MeanSquaredError;
  std::vector<kernels::Loss> later_kinds;  // of the other outputs that have a target
  int accuracy_output = -1;                // the first with a cross-entropy
  Index classes = 0;                       // of that output; 0 if it may have several labels at once

  bool has_accuracy() const { return accuracy_output >= 0; }
};

// Adds a loss on each output that has a target.
Losses add_losses(Forward& forward, std::span<const Port> outputs, std::span<const TargetKind> targets,
                  const LossOptions& options);

}  // namespace circlet
