// Runs a model in memory, through the pipeline that the jobs use. A fault of the model is thrown as an Error.
#pragma once

#include <optional>
#include <vector>

#include "compile/lower.h"
#include "graph/batch.h"
#include "kernels/loss.h"
#include "kernels/optimizer.h"
#include "memory/strategy.h"
#include "passes/program.h"
#include "support/nd_array.h"

namespace circlet::test {

// By sample, and then by input or output. A sample is one run of the model, with the shapes that it is given.
using Samples = std::vector<NdArrays>;

// The strategy's runs_per_batch is ignored: all samples make one batch.
Samples run_forward(const Model& model, const Samples& inputs, const Strategy& strategy = {});
// The samples are successive calls, planned by the planner for batches of this many.
Samples run_stream(const Model& model, const Samples& inputs, Index batch_size = 1, int threads = 1);

struct Gradients {
  double loss = 0;     // summed over the samples, and so are its gradients
  NdArrays of_tensor;  // in the order of `trained`; without values where no gradient arrives
};

// Any float constant can be trained here, whatever the parameter rule says. A target without values is none.
Gradients run_backward(const Model& model, const std::vector<TensorRef>& trained, const Samples& inputs,
                       const Samples& targets, const Strategy& strategy = {},
                       std::optional<kernels::Loss> loss = kernels::Loss::MeanSquaredError);

// The pieces of the above, for tests that plan and step by themselves.
struct TrainingGraph {
  Program program;
  std::vector<Parameter> parameters;
  kernels::UpdateRule rule;
};
TrainingGraph training_graph(const Model& model, const std::vector<TensorRef>& trained, const Samples& inputs,
                             const Samples& targets, const kernels::UpdateRule& rule,
                             std::optional<double> clip_norm = {},
                             std::optional<kernels::Loss> loss = kernels::Loss::MeanSquaredError);
std::unique_ptr<Batch> batch_of(const Samples& inputs, const Samples& targets);

}  // namespace circlet::test
