// Where samples and arguments enter a graph, and where outputs leave it.
#pragma once

#include "graph/batch.h"
#include "graph/graph.h"

namespace circlet {

// These are nodes, so data is staged a micro-batch at a time, just before it is needed.
Value model_input(Graph& graph, int input, const Shape& shape, Element element);
Value model_target(Graph& graph, const TargetName& name, const Shape& shape);
void emit_output(Value value, int output);

// A scalar that the caller sets by this name before a step. Until then it is 0.
Value argument(Graph& graph, std::string_view name);

}  // namespace circlet
