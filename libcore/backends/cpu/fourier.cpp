// Fourier transforms, by KISS FFT. Its plan for reals has a working buffer in it, so threads cannot share one. Each
// call makes its plan in the thread's scratch.
#include <kissfft/kiss_fftr.h>

#include "backends/cpu/kernels.h"

namespace circlet::cpu {
namespace {

std::size_t fourier_plan_bytes(const prim::Fourier& transform) {
  std::size_t bytes = 0;
  if (transform.of_reals) {
    kiss_fftr_alloc(static_cast<int>(transform.length), 0, nullptr, &bytes);
  } else {
    kiss_fft_alloc(static_cast<int>(transform.length), 0, nullptr, &bytes);
  }
  return bytes;
}

const kiss_fft_cpx* as_pairs(const float* values) { return reinterpret_cast<const kiss_fft_cpx*>(values); }
kiss_fft_cpx* as_pairs(float* values) { return reinterpret_cast<kiss_fft_cpx*>(values); }

void transform_rows(const prim::Fourier& transform, std::size_t plan_bytes, kernels::Range rows, const Call& call) {
  const auto length = static_cast<int>(transform.length);
  const int direction = transform.is_inverse ? 1 : 0;
  const float* in = call.in(0);
  float* out = call.out();
  if (!transform.of_reals) {
    auto* plan = kiss_fft_alloc(length, direction, call.scratch, &plan_bytes);
    for (Index row = rows.begin; row < rows.end; ++row) {
      kiss_fft(plan, as_pairs(in) + row * length, as_pairs(out) + row * length);
    }
    return;
  }
  auto* plan = kiss_fftr_alloc(length, direction, call.scratch, &plan_bytes);
  const Index bins = length / 2 + 1;
  for (Index row = rows.begin; row < rows.end; ++row) {
    if (transform.is_inverse) {
      kiss_fftri(plan, as_pairs(in) + row * bins, out + row * length);
    } else {
      kiss_fftr(plan, in + row * length, as_pairs(out) + row * bins);
    }
  }
}

}  // namespace

Index scratch_for(const prim::Fourier& transform) {
  return static_cast<Index>(fourier_plan_bytes(transform) / sizeof(float)) + 1;
}

Kernel kernel_for(const prim::Fourier& transform, Site site) {
  const Index floats_a_row = transform.of_reals ? transform.length : 2 * transform.length;
  const Index rows = (transform.is_inverse ? site.node : site.input(0)).count() / floats_a_row;
  return [transform, rows, plan_bytes = fourier_plan_bytes(transform)](const Call& call) {
    const kernels::Range share = call.part.of(call.samples * rows);
    if (share.size() > 0) transform_rows(transform, plan_bytes, share, call);
  };
}

}  // namespace circlet::cpu
