// Where samples enter a graph, and where outputs leave it.
#pragma once

#include "graph/graph.h"

namespace circlet {

// These are nodes, so data is staged a micro-batch at a time, just before it is needed.
Value model_input(Graph& graph, int input, const Shape& shape, Element element);
Value model_target(Graph& graph, int output, const Shape& shape);
void emit_output(Value value, int output);

}  // namespace circlet
