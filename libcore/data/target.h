// An output's targets, as labels or as values.
#pragma once

#include <span>
#include <vector>

#include "data/column.h"
#include "data/column_transform.h"
#include "data/dataset.h"

namespace circlet {

// What one output should be, for each sample.
struct Target {
  TargetKind kind = TargetKind::None;
  Column column;
  Index width = 1;                     // of the output's last axis
  std::optional<QuantParams> qparams;  // where the values are codes
  bool holds_probabilities = false;

  Index classes() const { return std::max<Index>(width, 2); }

  // As Dataset::check_values.
  void check_values() const;
  // As Dataset::read_target.
  void read(Index sample, std::span<float> out) const;
  // As Dataset::ignored_share, for a target that goes through this transform.
  double ignored_share(Index sample, const ColumnTransform& transform, const EpochAugmentation& augmentation) const;
  // Adds the sample's labels to `counts`, which has classes() elements.
  void count_labels(Index sample, std::span<Index> counts) const;
  // The sample's class if it has just one, as a label or one-hot; else classes().
  Index class_of(Index sample) const;
};

}  // namespace circlet
