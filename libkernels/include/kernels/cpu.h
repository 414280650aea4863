// The CPU's floating-point mode and SIMD target.
#pragma once

namespace circlet::kernels {

// Makes the calling thread treat denormal floats as zero while it lives: they slow arithmetic a hundredfold.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned long saved_;
};

// Tells the core that this thread is spinning.
void relax();

// The SIMD target that the kernels run on this machine, such as "AVX2".
const char* simd_target();

// Runs the kernels on that target from now on, and so without dot products of bytes, which no target includes. False if
// it is not compiled in, or this machine cannot run it.
bool use_simd_target(const char* name);

// Whether integer kernels may take dot products of bytes in vectors of this size: VNNI, or Arm's SDOT.
bool has_dot_products(int vector_bytes);
void allow_dot_products(bool are_allowed);

}  // namespace circlet::kernels
