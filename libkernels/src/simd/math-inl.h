// Vector functions that are right over the whole float range, to about 1e-6 relative, and keep a NaN.
// Highway's own give finite answers to overflow, NaN and negative logarithms, which would hide divergence.
#if defined(CIRCLET_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_MATH_INL_H
#undef CIRCLET_MATH_INL_H
#else
#define CIRCLET_MATH_INL_H
#endif

#include <numbers>

#include "simd/arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

// The coefficients start at the constant term.
template <class... Higher>
HWY_INLINE Vector polynomial(Vector x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(constant);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, splat(constant));
  }
}

HWY_INLINE Vector maximum(Vector a, Vector b) { return hn::IfThenElse(hn::Or(hn::Gt(b, a), hn::IsNaN(b)), b, a); }
HWY_INLINE Vector minimum(Vector a, Vector b) { return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a); }

// A zero or a NaN stays as it is.
HWY_INLINE Vector sign(Vector x) {
  return hn::IfThenElse(hn::Gt(x, zeros()), splat(1), hn::IfThenElse(hn::Lt(x, zeros()), splat(-1), x));
}

// value 2^n, for a whole n below 250 in size. It overflows and underflows only if the result does.
HWY_INLINE Vector scaled(Vector value, Vector n) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Vector{_mm512_scalef_ps(value.raw, n.raw)};
#else
  // Two factors, whose exponent fields add up to `both`. The sum with 2^23 puts that number in the low bits.
  const Vector shifted = hn::Add(n, splat((1 << mantissa_bits) + 2 * 127));
  const IntegerVector both = hn::And(hn::BitCast(integers, shifted), hn::Set(integers, 511));
  const IntegerVector half = hn::ShiftRight<1>(both);
  const Vector first = hn::BitCast(floats, hn::ShiftLeft<mantissa_bits>(half));
  return hn::Mul(hn::Mul(value, first), hn::BitCast(floats, hn::ShiftLeft<mantissa_bits>(hn::Sub(both, half))));
#endif
}

// e^x = 2^exponent (1 + fraction)
struct SplitExp {
  Vector exponent;
  Vector fraction;
};

// For |x| < 150.
HWY_INLINE SplitExp split_exp(Vector x) {
  const Vector n =
      hn::Sub(hn::MulAdd(x, splat(std::numbers::log2e_v<float>), splat(float_rounder)), splat(float_rounder));
  // ln 2 in two parts, the first so short that n times it is exact.
  constexpr float ln2_head = 355.0F / 512;
  constexpr float ln2_rest = std::numbers::ln2 - ln2_head;
  const Vector r = hn::NegMulAdd(n, splat(ln2_rest), hn::NegMulAdd(n, splat(ln2_head), x));
  return {n, hn::Mul(r, polynomial(r, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720))};
}

HWY_INLINE Vector exp(Vector x) {
  const SplitExp split = split_exp(clamped(x, splat(-110), splat(90)));
  return scaled(hn::Add(split.fraction, splat(1)), split.exponent);
}

inline constexpr float vanishing_exponent = -88;

// e^x for x <= 0, and 0 below about 1e-38. One power of two then suffices, which costs less than scaled() without
// AVX-512.
HWY_INLINE Vector exp_of_negative(Vector x) {
  const SplitExp split = split_exp(clamped(x, splat(vanishing_exponent), zeros()));  // 2^-127 has the field of 0
  const IntegerVector field = hn::BitCast(integers, hn::Add(split.exponent, splat(float_rounder + 127)));
  const Vector scale = hn::BitCast(floats, hn::ShiftLeft<mantissa_bits>(field));
  return hn::MulAdd(split.fraction, scale, scale);
}

// e^min(x, 0) - 1, without cancellation near 0.
HWY_INLINE Vector expm1_of_negative(Vector x) {
  const SplitExp split = split_exp(clamped(x, splat(-30), zeros()));
  const Vector scale = scaled(splat(1), split.exponent);
  return hn::MulAdd(split.fraction, scale, hn::Sub(scale, splat(1)));
}

// log(1 + x) for -1/2 <= x <= 1, by the series of 2 atanh(x / (2 + x)).
HWY_INLINE Vector log1p_of_small(Vector x) {
  const Vector s = hn::Div(x, hn::Add(x, splat(2)));
  return hn::Mul(s, polynomial(hn::Mul(s, s), 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11, 2.0F / 13));
}

HWY_INLINE Vector log(Vector x) {
  const auto denormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Vector normal = hn::Abs(hn::IfThenElse(denormal, hn::Mul(x, splat(1 << mantissa_bits)), x));
  // normal = 2^exponent m, with m between sqrt(1/2) and sqrt(2).
  const IntegerVector bits = hn::BitCast(integers, normal);
  const IntegerVector least = hn::BitCast(integers, splat(std::numbers::sqrt2_v<float> / 2));
  const IntegerVector exponent = hn::ShiftRight<mantissa_bits>(hn::Sub(bits, least));
  const Vector m = hn::BitCast(floats, hn::Sub(bits, hn::ShiftLeft<mantissa_bits>(exponent)));
  const Vector n = hn::Sub(hn::ConvertTo(floats, exponent), hn::IfThenElseZero(denormal, splat(mantissa_bits)));
  const Vector finite = hn::MulAdd(n, splat(std::numbers::ln2_v<float>), log1p_of_small(hn::Sub(m, splat(1))));
  const Vector positive = hn::IfThenElse(hn::Eq(x, splat(infinity)), x, finite);
  const Vector other = hn::IfThenElse(hn::Eq(x, zeros()), splat(-infinity), hn::NaN(floats));
  return hn::IfThenElse(hn::Gt(x, zeros()), positive, other);
}

HWY_INLINE Vector tanh(Vector x) {
  const Vector m = expm1_of_negative(hn::Mul(hn::Abs(x), splat(-2)));
  return hn::CopySign(hn::Div(m, hn::Add(m, splat(2))), x);
}

HWY_INLINE Vector logistic(Vector x) { return hn::Div(splat(1), hn::Add(splat(1), exp(hn::Neg(x)))); }

// The standard normal distribution. Far out, rounding x^2 adds a relative error of 3e-8 x^2.
struct Normal {
  Vector cumulative;
  Vector density;
};

HWY_INLINE Normal normal_at(Vector x) {
  const Vector bell = exp_of_negative(hn::Mul(hn::Mul(x, splat(-0.5F)), x));
  // The tail beyond |x|, over the bell and over t, is smooth in t. This is its minimax fit for |x| <= 14.5.
  const Vector t = hn::Div(splat(1), hn::MulAdd(hn::Abs(x), splat(0.28F), splat(1)));
  const Vector fit = polynomial(t, 0.111689351F, 0.111959852F, 0.101176471F, 0.0911298767F, 0.0554565787F,
                                0.0177074373F, 0.0724846199F, -0.0846584439F, 0.0230542906F);
  const Vector tail = hn::Mul(hn::Mul(fit, t), bell);
  return {hn::IfThenElse(hn::Lt(x, zeros()), tail, hn::Sub(splat(1), tail)),
          hn::Mul(bell, splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2))};
}

// The largest of term(i, access) over [0, count), and at least the lowest finite float, in every lane: what to subtract
// ahead of exp. A NaN may be passed over, since it comes back in that subtraction.
template <class Term>
HWY_INLINE Vector peak_over(Index count, Term term) {
  Vector peak = splat(std::numeric_limits<float>::lowest());
  sweep(count,
        [&](Index i, auto access) CIRCLET_INLINED { peak = hn::Max(access.padded(term(i, access), peak), peak); });
  return hn::MaxOfLanes(floats, peak);
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
