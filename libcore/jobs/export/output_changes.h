// Measures how far a converted model's outputs lie from the original's.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/export/part_errors.h"
#include "jobs/session/prepare.h"
#include "quantize/convert/conversion.h"

namespace circlet {

// In real numbers, whatever the output's type.
struct OutputChange {
  std::string name;
  double largest_value = 0;  // of the first model, in magnitude
  double largest_difference = 0;
  double mean_difference = 0;
  // The share of rows, along the last axis, whose largest value is in the same place. Nothing for integers, or rows
  // of 1.
  std::optional<double> top_class_agreement;
  double relative_error = 0;
  std::optional<PartError> worst_part;
};

// As many runs as these samples take, unless their outputs would be too many to keep.
Index runs_to_keep(const Prepared& prepared, Index samples);
// By output, on a draw of the data that is the same each time.
std::vector<std::vector<float>> outputs_on_draw(Prepared prepared, const RunSettings& settings, Index runs);

// Runs two models with the same outputs on the data of the first, a batch at a time.
std::vector<OutputChange> measure_output_changes(Prepared before, Prepared after, const RunSettings& settings,
                                                 const StageProgress& progress);

// Runs a model once on a draw of its data. The result gives the worst error, on that draw, of any part of any output of
// a model with the same entry. The settings outlive it.
std::function<TrialError(const Model&)> comparison_with(Prepared reference, const RunSettings& settings);

}  // namespace circlet
