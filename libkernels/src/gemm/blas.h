// The only door to OpenBLAS, which prepare_blas() opens.
#pragma once

#include "kernels/gemm.h"

namespace circlet::kernels {

// Floats in a vector of the kernels that OpenBLAS chose, or 0 if the threads that were announced cannot use it:
// they are too many, or a memory limit leaves no room for their buffers. Our own tiles then take every product.
Index blas_lanes();

// c = a b, on top of c's values if `accumulate`. Every size and stride is positive and fits an int.
void blas_sgemm(const Gemm& shape, const float* a, const float* b, float* c, bool accumulate);

}  // namespace circlet::kernels
