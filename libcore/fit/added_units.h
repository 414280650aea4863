// Fits a classifier's new units beside old ones, which stay as they are.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fit/class_sums.h"
#include "fit/linear_fit.h"
#include "fit/replay.h"

namespace circlet {

struct AddedUnits {
  LinearMap map;              // of the new units
  kernels::Extremes results;  // that they give on the samples
  ClassMeans means;           // stored or measured, of old and new classes
  Replay replay;
};

// Takes rows one by one, and keeps as many as fit in half of `bytes`. Stand-ins for the old classes get the rest.
class AddedUnitsFit {
 public:
  // The old head has a bias. `replay` has its sizes, and no values yet.
  AddedUnitsFit(LinearMap old_head, ClassMeans old_means, Replay replay, Index bytes);

  // With a target for each unit, old and new.
  void add(std::span<const float> features, std::span<const float> targets);

  AddedUnits solve(std::uint64_t seed) &&;

 private:
  Index rows() const { return std::ssize(weights_); }
  std::span<const float> row_at(Index row) const;
  ClassMeans all_means() const;
  std::vector<float> old_scores_of(Index row) const;
  LinearMap first_map(Index samples) const;
  void keep_for_replay(Index samples, std::span<const float> costs, std::span<const float> rivals,
                       const LinearMap& map);

  LinearMap old_head_;
  ClassMeans old_means_;
  Replay replay_;
  Index old_units_, most_rows_;
  bool has_rows_of_several_ = false;
  ClassSums sums_;
  // The samples, and after them the stand-ins.
  std::vector<float> features_, targets_, weights_;  // [rows, width], [rows, new units] and [rows]
  std::vector<Index> labels_;                        // of the samples
};

}  // namespace circlet
