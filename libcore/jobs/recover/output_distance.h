// How far a model's outputs lie from the float model's, as nodes of its graph.
#pragma once

#include <vector>

#include "compile/distillation_loss.h"
#include "jobs/recover/drawn_runs.h"

namespace circlet {

// An output that is compared. Its place among these is the number of its target.
struct ComparedOutput {
  int position = 0;
  ScoreKind kind = ScoreKind::Values;
  Shape shape;  // of its compared_scores()
  // For values: the factors, which broadcast to that shape, that make an error a share of its part's size.
  Shape parts;
  std::vector<float> factors;
};

// Those that hold real numbers and depend on the samples.
std::vector<ComparedOutput> find_compared_outputs(Prepared& source);

// The same model, with what is compared for its outputs.
Prepared giving_targets(Prepared source, std::span<const ComparedOutput> outputs);

// Sets the factors from the targets of the first `runs`.
void measure_parts(std::span<ComparedOutput> outputs, const DrawnRuns& drawn, Index runs);

// The loss of a run: the mean over the outputs of the scores' divergence at this temperature, or of the values'
// relative squared error.
Objective add_output_distance(Prepared& prepared, std::span<const ComparedOutput> outputs, double temperature);

}  // namespace circlet
