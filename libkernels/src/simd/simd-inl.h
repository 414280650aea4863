// Vector helpers that all kernels share. Included once a Highway target, after <hwy/highway.h>.
#if defined(CIRCLET_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_SIMD_INL_H
#undef CIRCLET_SIMD_INL_H
#else
#define CIRCLET_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/common.h"

// An array of vectors is held in registers only if every loop over it is unrolled.
// The sanitizer would instrument every copy, which is slow to compile.
#if HWY_IS_ASAN || defined(__SANITIZE_ADDRESS__)
#define CIRCLET_UNROLLED
#else
#define CIRCLET_UNROLLED _Pragma("GCC unroll 32")
#endif

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats floats;
inline constexpr Index lanes = hn::MaxLanes(floats);
using Integers = hn::RebindToSigned<Floats>;
using IntegerVector = hn::Vec<Integers>;
inline constexpr Integers integers;

inline constexpr int mantissa_bits = 23;
// Adding this leaves no bits for a fraction, so the sum counts in its lowest bits.
inline constexpr float float_rounder = 3 << (mantissa_bits - 1);

HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, floats, to); }
HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(floats, value)); }

// The first `count` lanes, 0 <= count <= lanes; the rest load as zero and their memory is not touched.
HWY_INLINE Vector load_first(const float* from, Index count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::MaskedLoad(hn::FirstN(floats, count), floats, from);
#else
  float padded[lanes] = {};
  for (Index i = 0; i < count; ++i) padded[i] = from[i];
  return load(padded);
#endif
}

HWY_INLINE void store_first(Vector value, float* to, Index count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  hn::BlendedStore(value, hn::FirstN(floats, count), floats, to);
#else
  float padded[lanes];
  store(value, padded);
  for (Index i = 0; i < count; ++i) to[i] = padded[i];
#endif
}

// Keeps a NaN. x86's min and max return their second operand if either is NaN; elsewhere compare and select.
HWY_INLINE Vector clamped(Vector value, Vector low, Vector high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::Min(high, hn::Max(low, value));
#else
  return hn::IfThenElse(hn::Lt(value, low), low, hn::IfThenElse(hn::Gt(value, high), high, value));
#endif
}

// Zero where the gate has reached a bound.
HWY_INLINE Vector gated(Vector value, Vector gate, Vector low, Vector high) {
  return hn::IfThenZeroElse(hn::Or(hn::Le(gate, low), hn::Ge(gate, high)), value);
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
