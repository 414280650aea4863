// Winograd's F(4, 3) along one axis, at the points 0, 1, -1, 2, -1/2 and infinity. Four outputs of a three-tap filter
// are gather_output(spread_input(six inputs) * spread_filter(three taps)), with six products in place of twelve.
// A point and its negative reciprocal round less than 2 and -2 would, which matters once two axes are transformed.
#if defined(CIRCLET_WINOGRAD_POINTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_WINOGRAD_POINTS_INL_H
#undef CIRCLET_WINOGRAD_POINTS_INL_H
#else
#define CIRCLET_WINOGRAD_POINTS_INL_H
#endif

#include "conv/winograd_transforms.h"
#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

using winograd::outputs;
using winograd::points;
using winograd::taps;

HWY_INLINE Vector times(float factor, Vector x) { return hn::Mul(splat(factor), x); }
HWY_INLINE Vector times_plus(float factor, Vector x, Vector y) { return hn::MulAdd(splat(factor), x, y); }

// Equal inputs cancel exactly at all points but 1, so a flat region stays flat and max pooling keeps its ties.
// The interpolation's divisors are here, since wide layers transform more taps than inputs.
HWY_INLINE void spread_input(const Vector (&d)[points], Vector (&v)[points]) {
  const Vector e0 = hn::Sub(d[2], d[0]), e1 = hn::Sub(d[3], d[1]), e2 = hn::Sub(d[4], d[2]), e3 = hn::Sub(d[5], d[3]);
  const Vector low = times_plus(-1.5F, d[2], e1), high = times_plus(-1.5F, d[3], e2);
  v[0] = times_plus(-1.5F, e1, hn::Sub(e2, e0));
  v[1] = times(-1.F / 3, hn::Add(high, low));
  v[2] = times(1.F / 3, hn::Sub(high, low));
  v[3] = times(1.F / 15, times_plus(0.5F, e1, e2));
  v[4] = times(-16.F / 15, times_plus(-2, e1, e2));
  v[5] = times_plus(-1.5F, e2, hn::Sub(e3, e1));
}

HWY_INLINE void spread_filter(const Vector (&g)[taps], Vector (&u)[points]) {
  const Vector even = hn::Add(g[0], g[2]);
  u[0] = g[0];
  u[1] = hn::Add(even, g[1]);
  u[2] = hn::Sub(even, g[1]);
  u[3] = times_plus(2, times_plus(2, g[2], g[1]), g[0]);
  u[4] = times_plus(-0.5F, times_plus(-0.5F, g[2], g[1]), g[0]);
  u[5] = g[2];
}

HWY_INLINE void gather_output(const Vector (&m)[points], Vector (&y)[outputs]) {
  const Vector even = hn::Add(m[1], m[2]), odd = hn::Sub(m[1], m[2]);
  y[0] = hn::Add(hn::Add(m[0], even), hn::Add(m[3], m[4]));
  y[1] = times_plus(2, m[3], times_plus(-0.5F, m[4], odd));
  y[2] = times_plus(4, m[3], times_plus(0.25F, m[4], even));
  y[3] = hn::Add(times_plus(8, m[3], m[5]), times_plus(-0.125F, m[4], odd));
}

// The transposes of the last two, for the filter gradient.
HWY_INLINE void spread_output_gradient(const Vector (&y)[outputs], Vector (&m)[points]) {
  const Vector even = hn::Add(y[0], y[2]), odd = hn::Add(y[1], y[3]);
  m[0] = y[0];
  m[1] = hn::Add(even, odd);
  m[2] = hn::Sub(even, odd);
  m[3] = times_plus(2, times_plus(4, y[3], y[1]), times_plus(4, y[2], y[0]));
  m[4] = times_plus(-0.5F, times_plus(0.25F, y[3], y[1]), times_plus(0.25F, y[2], y[0]));
  m[5] = y[3];
}

HWY_INLINE void gather_filter_gradient(const Vector (&u)[points], Vector (&g)[taps]) {
  const Vector even = hn::Add(u[1], u[2]), odd = hn::Sub(u[1], u[2]);
  g[0] = hn::Add(hn::Add(u[0], even), hn::Add(u[3], u[4]));
  g[1] = times_plus(2, u[3], times_plus(-0.5F, u[4], odd));
  g[2] = hn::Add(times_plus(4, u[3], u[5]), times_plus(0.25F, u[4], even));
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
