// Softmax and its gradient.
#pragma once

#include "kernels/common.h"

namespace circlet::kernels {

// Over each row of [rows, width]. An output may be any of the inputs. An input of -infinity is a mask, and gives 0.
void softmax(Index rows, Index width, float beta, const float* x, float* y);
void softmax_gradient(Index rows, Index width, float beta, const float* y, const float* dy, float* dx);

}  // namespace circlet::kernels
