// Saves the padded copy of an image ahead of a convolution.
#pragma once

#include "graph/graph.h"

namespace circlet {

// Where a convolution reads an image with a margin of zeros, makes it read the image itself, with the margin as its
// window's padding. The copy is then dead, unless something else reads it.
void fold_padding(Graph& graph);

}  // namespace circlet
