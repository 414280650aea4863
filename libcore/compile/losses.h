// The objective for targets that are labels or have their output's shape: a fused loss on each output.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "compile/lower.h"
#include "compile/objective.h"
#include "data/dataset.h"
#include "kernels/loss.h"

namespace circlet {

struct WeightedLoss {
  std::optional<kernels::Loss> kind;
  double weight = 1;
};

struct LossOptions {
  std::optional<kernels::Loss> kind;  // without one, it follows from the output's last operator and targets
  double label_smoothing = 0;
  // May be null. Asked for the output that gives the accuracy.
  std::function<std::vector<double>(int output)> class_weights;
  // The sink compares the predictions and targets of that output, and of the first that gives values.
  bool reports_classes = false;
  double weight = 1;
  std::map<int, WeightedLoss> own;  // by output, in place of `kind` and `weight`

  WeightedLoss of(int output) const { return own.contains(output) ? own.at(output) : WeightedLoss{kind, weight}; }
};

struct Losses {
  Objective objective;
  std::string name;  // for reports; empty where `first_kind` says it
  kernels::Loss first_kind = kernels::Loss::MeanSquaredError;
  std::vector<kernels::Loss> later_kinds;  // of the other outputs that have a target
  int accuracy_output = -1;                // the first whose loss classifies
  Index classes = 0;                       // of that output; 0 if it may have several labels at once
  Index width = 1;                         // of its scores' rows
  float threshold = 0;                     // above which one of its scores says yes
  int first_output = 0;                    // that has a target
  int values_output = -1;                  // the first that regresses on values
  std::vector<double> weights;             // of the outputs that have a target

  bool has_accuracy() const { return accuracy_output >= 0; }
};

// Adds a loss on each output that has a target. Any `value_factors` lie along the last axis of output 0, and multiply
// its errors if it gives values.
Losses add_losses(Forward& forward, std::span<const Port> outputs, std::span<const TargetKind> targets,
                  const LossOptions& options, std::span<const float> value_factors = {});

}  // namespace circlet
