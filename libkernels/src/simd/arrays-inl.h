// Loops over arrays of any length. A body is written once, and compiled for whole vectors and for the last few lanes.
#if defined(CIRCLET_ARRAYS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_ARRAYS_INL_H
#undef CIRCLET_ARRAYS_INL_H
#else
#define CIRCLET_ARRAYS_INL_H
#endif

#include "simd/simd-inl.h"

// For lambdas that handle vectors: they need the target of the code around them, and must vanish into it.
// Not under the sanitizers, which take minutes to compile the functions that result.
#if HWY_IS_ASAN || defined(__SANITIZE_ADDRESS__)
#define CIRCLET_INLINED HWY_ATTR
#else
#define CIRCLET_INLINED HWY_ATTR __attribute__((always_inline))
#endif

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

struct AllLanes {
  HWY_INLINE Vector load(const float* from) const { return hn::LoadU(floats, from); }
  HWY_INLINE void store(Vector value, float* to) const { hn::StoreU(value, floats, to); }
  HWY_INLINE Vector padded(Vector value, Vector /*padding*/) const { return value; }
};

struct FirstLanes {
  Index count;
  HWY_INLINE Vector load(const float* from) const { return load_first(from, count); }
  HWY_INLINE void store(Vector value, float* to) const { store_first(value, to, count); }
  HWY_INLINE Vector padded(Vector value, Vector padding) const {
    return hn::IfThenElse(hn::FirstN(floats, count), value, padding);
  }
};

HWY_INLINE Vector zeros() { return hn::Zero(floats); }

// Calls body(i, access) for each vector of the range, where `access` is AllLanes or FirstLanes.
template <class Body>
HWY_INLINE void sweep(Range range, Body body) {
  Index i = range.begin;
  for (; i + lanes <= range.end; i += lanes) body(i, AllLanes{});
  if constexpr (lanes > 1) {
    if (i < range.end) body(i, FirstLanes{range.end - i});
  }
}

template <class Body>
HWY_INLINE void sweep(Index count, Body body) {
  sweep(Range{0, count}, body);
}

// The sum of term(i, access) over [0, count). It moves to a double now and then, so long sums lose no precision.
template <class Term>
HWY_INLINE double sum_over(Index count, Term term) {
  constexpr Index run = 64 * lanes;
  double total = 0;
  for (Index begin = 0; begin < count; begin += run) {
    Vector sum = zeros();
    sweep(Range{begin, std::min(count, begin + run)},
          [&](Index i, auto access) CIRCLET_INLINED { sum = hn::Add(sum, access.padded(term(i, access), zeros())); });
    total += sum_of_lanes(sum);
  }
  return total;
}

// The sum of the arrays at one place, in their order.
template <class Access>
HWY_INLINE Vector load_sum(Access access, const float* const* arrays, int count, Index at) {
  Vector sum = access.load(arrays[0] + at);
  for (int a = 1; a < count; ++a) sum = hn::Add(sum, access.load(arrays[a] + at));
  return sum;
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
