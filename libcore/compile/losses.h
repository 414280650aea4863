#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compile/backward.h"
#include "compile/lower.h"
#include "data/dataset.h"
#include "kernels/loss.h"

namespace circlet {

struct Losses {
  std::vector<Seed> seeds;
  kernels::Loss first_kind = kernels::Loss::MeanSquaredError;
  bool has_accuracy = false;  // that of the first output with a cross-entropy
};

// Adds a loss on each output that has a target. Without `kind`, it follows from the output's last operator and targets.
Losses add_losses(Forward& forward, std::span<const Port> outputs, std::span<const TargetKind> targets,
                  std::optional<kernels::Loss> kind);

}  // namespace circlet
