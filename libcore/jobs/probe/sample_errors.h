// How wrong a model's first output is on each of a few samples, to choose between two ways to start.
#pragma once

#include "edit/last_layers.h"
#include "jobs/session/prepare.h"

namespace circlet {

// Of the samples that watch_tensor() visits, in that order: 0 or 1 for a class, and otherwise the squared error.
struct SampleErrors {
  std::vector<double> each;

  void add(std::span<const float> results, std::span<const float> targets, Index width, Ending ending);
  double mean() const;
  // By a quarter, and by more than chance gives on these samples.
  bool are_clearly_fewer_than(const SampleErrors& others) const;
};

SampleErrors output_errors(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data,
                           Index samples, const RunSettings& settings);

// Of an output that is always the mean of the targets.
SampleErrors constant_errors(const Model& model, const Entry& entry, const Dataset& data, Index samples);

}  // namespace circlet
