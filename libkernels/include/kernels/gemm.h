// Matrix products.
#pragma once

#include "kernels/packed.h"

namespace circlet::kernels {

// c[m, n] = a[m, k] b[k, n]. A transposed operand is stored as [k, m] or [n, k]. `ld*` are the stored row strides.
// Any of m, n and k may be 0.
struct Gemm {
  Index m = 0, n = 0, k = 0;
  bool transpose_a = false, transpose_b = false;
  Index lda = 0, ldb = 0, ldc = 0;
  // Floats. A large product also copies blocks of a, if this leaves room for them.
  Index scratch_goal = 0;
};

// Loads OpenBLAS for up to `threads` concurrent callers. Call it before any product or convolution, while no kernel
// runs; it may be called again. Throws std::runtime_error, with the cure, if the library cannot be used.
void prepare_blas(int threads);

// Floats of scratch for one part. Enough for the same product with a smaller m or k too.
Index gemm_scratch(const Gemm& shape);

// The epilogue's addend and gate have row stride ldc.
void gemm(const Gemm& shape, const float* a, const float* b, float* c, const Epilogue& epilogue, float* scratch,
          Part part = {});

// The same with a packed b, which is decoded a panel at a time. It is [k, n], or [n, k] if transposed, and ldb is
// its columns.
Index packed_gemm_scratch(const Gemm& shape);
void packed_gemm(const Gemm& shape, const float* a, const PackedMatrix& b, float* c, const Epilogue& epilogue,
                 float* scratch, Part part = {});

}  // namespace circlet::kernels
