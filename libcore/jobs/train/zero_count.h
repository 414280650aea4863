// How many of some weights are zero.
#pragma once

#include "base/shape.h"

namespace circlet {

struct ZeroCount {
  Index zeros = 0, weights = 0;

  double share() const { return static_cast<double>(zeros) / static_cast<double>(weights); }
};

}  // namespace circlet
