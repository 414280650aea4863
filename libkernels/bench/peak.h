// The machine's peak rate of multiply-adds.
#pragma once

namespace circlet::kernels {

// Runs nothing but independent multiply-adds on the SIMD target in use, and returns the floating-point operations done.
double saturate_fma_units();

}  // namespace circlet::kernels
