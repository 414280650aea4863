// Fake quantization: floats that take only the values that stored integers can stand for.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// The multiples of `step` from `least` to `most` steps, both of which are whole and within 2^22 of zero.
struct Steps {
  float step = 1;
  float least = 0;
  float most = 0;
};

// The lowest and the highest of some values, NaN aside.
struct Extremes {
  float low = std::numeric_limits<float>::infinity();
  float high = -std::numeric_limits<float>::infinity();

  bool empty() const { return low > high; }
  void include(const Extremes& other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
};

Extremes extremes_of(Index count, const float* x);

// y is the step nearest to activation(x), with halves going to even ones. Returns the extremes of activation(x), which
// may lie beyond the steps. y may be x.
Extremes round_to_steps(const Steps& steps, Clamp activation, Index count, const float* x, float* y);

}  // namespace circlet::kernels
