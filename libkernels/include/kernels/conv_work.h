// What a convolution costs, for a planner.
#pragma once

#include "kernels/conv.h"

namespace circlet::kernels {

// The multiply-adds of a direct convolution that would take as long as one pass of this one, in any of the three
// directions. Winograd's transform lowers it, given enough images and scratch. It does not depend on the machine.
double conv_work(const Conv& conv, Index images, bool gives_input_gradient);

}  // namespace circlet::kernels
