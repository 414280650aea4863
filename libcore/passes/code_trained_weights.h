// Gives trained 8-bit weights the form that frozen ones have.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Where weights train on the file's scales, their RoundWeights becomes an Unpack of the codes that the file would
// store. Whatever can read frozen codes then reads these too. Call it after the backward pass is built.
void code_trained_weights(Graph& graph);

}  // namespace circlet
