// Lets quantized layers compute on their codes.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Where a convolution, a dense layer, a sum or a pool reads 8-bit values, is rounded to 8 bits, and depends on nothing
// that trains, an integer node takes the place of its Round. Bytes pass between such nodes, and other readers get
// floats. Call it after the backward pass is built, and before any fusion. With `trains_on_codes`, it also takes
// the nodes that train or follow such, if their ranges are fixed. Such a target has little memory, so its layers also
// take 4-bit weights and depthwise multipliers, and its Views and Assemblies move bytes.
void use_integers(Graph& graph, bool trains_on_codes);

}  // namespace circlet
