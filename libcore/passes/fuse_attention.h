// Makes one node of a product, an optional scale and mask, a softmax and a second product.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Call it once the graph has its outputs or its objective, and before any backward pass. The plain nodes stay in the
// graph, without a reader.
void fuse_attention(Graph& graph);

}  // namespace circlet
