// Past these, circlet refuses a model instead of running out of time or memory. docs/limits.md states them.
#pragma once

#include "graph/shape.h"

namespace circlet::limits {

inline constexpr int rank = 8;
inline constexpr Index tensor_elements = Index{1} << 34;

}  // namespace circlet::limits
