// Elementwise functions of one operand, and their gradients.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

struct Unary {
  enum Function {
    Clamp,      // between a and b
    Affine,     // a x + b
    LeakyRelu,  // slope a below 0
    Tanh,
    Logistic,
    Elu,
    Gelu,
    GeluTanh,
    HardSwish,
    Swish,  // x logistic(a x)
    Exp,
    Log,
    Sqrt,
    Rsqrt,
    Square,
    Abs,
    Sin,
    Cos,
    // The rest are steps, without a gradient.
    Floor,
    Ceil,
    Round,  // halves go to the even neighbour
    Sign,
  };
  Function function = Clamp;
  float a = 0;
  float b = 0;
};

// What a function's gradient is computed from. The output is preferred: the next layer keeps it anyway.
enum class Saved { Nothing, Input, Output };
Saved saved_for_gradient(const Unary& unary);

// y may be x.
void unary(const Unary& unary, Index count, const float* x, float* y);

// dx = dy f'(x). dx may be dy or `saved`. A clamp passes the gradient strictly between its bounds.
void unary_gradient(const Unary& unary, Index count, const float* saved, const float* dy, float* dx);

}  // namespace circlet::kernels
