// The error of an output, and of each of its parts: a detector's scores can be lost while its boxes, which are a
// hundred times larger, hide that in the whole.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/port.h"
#include "quantize/convert/trial_error.h"

namespace circlet {

// The values at one index of one axis. Its error is the root mean square of their differences, as a share of their
// size.
struct PartError {
  int axis = 0;
  Index index = 0;
  double error = 0;
};

class PartErrors {
 public:
  // The port is an output of this subgraph, with the shape that runs.
  PartErrors(const Model& model, int subgraph, const Port& port, Index samples_per_run);

  // Whole samples.
  void add(std::span<const float> before, std::span<const float> after);

  // The norm of the differences over that of the first values. For integers, the share that differ.
  double relative_error() const;
  // Nothing if no part has enough values to judge it by.
  std::optional<PartError> worst_part() const;
  TrialError as_trial() const;

 private:
  struct Sums {
    double count = 0, zeros = 0, sum = 0, squares = 0, squared_errors = 0;
    kernels::Extremes range;

    void add(float before, float after);
    double root_mean_square() const;
    double size() const;
    double error_for(double scale) const;
  };
  struct Axis {
    int number = 0;
    Index stride = 1;
    std::vector<Sums> parts;
  };

  bool is_of_common_unit(const Sums& part) const;

  bool is_real_;
  kernels::Extremes common_unit_;  // parts within this range are probabilities or features, of which some are rare
  Sums whole_;
  double differing_ = 0;
  std::vector<Axis> axes_;
};

}  // namespace circlet
