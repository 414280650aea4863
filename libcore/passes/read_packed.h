// Lets products and lookups read weights in their packed form.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Where every reader of some weights is a matrix product or a gather, and it pays, those read the packed bytes. The
// floats and their transposed copies are then left without a reader. Call it after the backward pass is built.
// With `prefers_codes`, it always pays for weights of 8 bits or fewer.
void read_packed(Graph& graph, bool prefers_codes);

}  // namespace circlet
