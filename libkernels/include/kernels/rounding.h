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

// What a gradient says about the two ends of a range. Each figure is a sum over elements.
struct Pressure {
  struct End {
    double outward = 0;  // how fast the loss would fall if the saturated values moved out
    double power = 0;    // their squared gradients
  };
  End low, high;
  double power = 0;  // of all the elements

  Pressure& operator+=(const Pressure& other) {
    low = {low.outward + other.low.outward, low.power + other.low.power};
    high = {high.outward + other.high.outward, high.power + other.high.power};
    power += other.power;
    return *this;
  }
};

struct Saturation {
  Clamp open;                  // of the activation function: values that it holds pass nothing, and press on nothing
  Clamp ends;                  // of the range
  bool passes_inward = false;  // a gradient that would lead a saturated value back into the range
};

// `passed` is the gradient of the rounded values y, less what saturation stops. It may be either input.
Pressure gate_saturated(const Saturation& saturation, Index count, const float* y, const float* gradient,
                        float* passed);

}  // namespace circlet::kernels
