// Pools over images [batch, height, width, channels].
#pragma once

#include "graph/graph.h"

namespace circlet {

Value max_pool(Value x, const kernels::Window& window);
Value average_pool(Value x, const kernels::Window& window);

}  // namespace circlet
