// Softmax over the last axis.
#pragma once

#include "graph/graph.h"

namespace circlet {

Value softmax(Value x, float beta = 1);

}  // namespace circlet
