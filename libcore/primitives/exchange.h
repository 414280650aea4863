// Where samples enter a graph, and where outputs and losses leave it.
#pragma once

#include <optional>

#include "graph/graph.h"
#include "kernels/loss.h"

namespace circlet {

// These are nodes, so data is staged a micro-batch at a time, just before it is needed.
Value model_input(Graph& graph, int input, const Shape& shape, Element element);
Value model_target(Graph& graph, int output, const Shape& shape);
void emit_output(Value value, int output);

struct LossTerm {
  kernels::Loss kind = kernels::Loss::MeanSquaredError;
  bool counts_accuracy = false;
};

// Adds the loss to the host's metrics. The result is its gradient with respect to the prediction.
Value loss(const LossTerm& term, Value prediction, Value target);

}  // namespace circlet
