#include "conv/winograd_transforms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/winograd_transforms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

using hn::Add;
using hn::Sub;
using winograd::outputs;
using winograd::points;
using winograd::Rows;
using winograd::taps;

// One vector's worth of a row, or what is left at its end.
template <bool Whole>
struct Slot {
  Index at, count;

  HWY_INLINE Vector read(const float* row) const { return Whole ? load(row + at) : load_first(row + at, count); }
  HWY_INLINE Vector read_or_zero(const float* row) const { return row ? read(row) : hn::Zero(floats); }
  HWY_INLINE void write(Vector value, float* row) const {
    Whole ? store(value, row + at) : store_first(value, row + at, count);
  }
};

template <class Body>
HWY_INLINE void for_each_slot(Index count, Body body) {
  Index at = 0;
  for (; at + lanes <= count; at += lanes) body(Slot<true>{at, lanes});
  if (at < count) body(Slot<false>{at, count - at});
}

HWY_INLINE Vector times(float factor, Vector x) { return hn::Mul(splat(factor), x); }
HWY_INLINE Vector times_plus(float factor, Vector x, Vector y) { return hn::MulAdd(splat(factor), x, y); }

// A polynomial's values at p and -p, from its even and odd terms.
template <class AnySlot>
HWY_INLINE void write_pair(AnySlot slot, Vector even, Vector odd, float* to, Index gap) {
  slot.write(Add(even, odd), to);
  slot.write(Sub(even, odd), to + gap);
}

// The other way: sums and differences of the rows for 1 and -1, and for 2 and -2.
struct Folded {
  Vector first, sum_1, difference_1, sum_2, difference_2, last;
};

template <class AnySlot>
HWY_INLINE Folded read_folded(AnySlot slot, const float* from, Index gap) {
  Vector m[points];
  CIRCLET_UNROLLED for (int i = 0; i < points; ++i) m[i] = slot.read(from + i * gap);
  return {m[0], Add(m[1], m[2]), Sub(m[1], m[2]), Add(m[3], m[4]), Sub(m[3], m[4]), m[5]};
}

}  // namespace

// Equal inputs cancel exactly in five of the six rows, so a flat region stays flat and max pooling keeps its ties.
void winograd_input(const Rows<points>& rows, Index count, float* to, Index gap) {
  for_each_slot(count, [=](auto slot) HWY_ATTR {
    Vector d[points];
    CIRCLET_UNROLLED for (int i = 0; i < points; ++i) d[i] = slot.read_or_zero(rows[i]);
    const Vector even = Sub(d[4], d[2]), odd = Sub(d[3], d[1]);
    slot.write(times_plus(4, Sub(d[0], d[2]), even), to);
    write_pair(slot, times_plus(-4, d[2], d[4]), times_plus(-4, d[1], d[3]), to + gap, gap);
    write_pair(slot, even, Add(odd, odd), to + 3 * gap, gap);
    slot.write(times_plus(-4, odd, Sub(d[5], d[3])), to + 5 * gap);
  });
}

void winograd_filter(const Rows<taps>& rows, Index count, float* to, Index gap) {
  for_each_slot(count, [=](auto slot) HWY_ATTR {
    const Vector g0 = slot.read(rows[0]), g1 = slot.read(rows[1]), g2 = slot.read(rows[2]);
    slot.write(times(0.25F, g0), to);
    write_pair(slot, times(-1.F / 6, Add(g0, g2)), times(-1.F / 6, g1), to + gap, gap);
    write_pair(slot, times(1.F / 24, times_plus(4, g2, g0)), times(1.F / 12, g1), to + 3 * gap, gap);
    slot.write(g2, to + 5 * gap);
  });
}

void winograd_output(const float* from, Index gap, Index rows, Index width, Index channels, float* y,
                     const Epilogue& epilogue) {
  const Epilogue e = epilogue;  // a copy, which no store can change
  const Index row_size = width * channels;
  for (Index pixel = 0; pixel < row_size; pixel += channels) {
    for_each_slot(channels, [=](auto slot) HWY_ATTR {
      const Folded m = read_folded(slot, from + pixel, gap);
      const Vector bias = slot.read_or_zero(e.bias);
      const Vector even = Add(m.sum_1, bias), odd = Add(m.difference_1, bias);
      const Vector sums[outputs] = {Add(even, Add(m.first, m.sum_2)), times_plus(2, m.difference_2, odd),
                                    times_plus(4, m.sum_2, even), Add(times_plus(8, m.difference_2, m.last), odd)};
      CIRCLET_UNROLLED for (int i = 0; i < outputs; ++i) {
        if (i >= rows) break;
        const Index at = i * row_size + pixel;
        Vector value = e.addend ? Add(sums[i], slot.read(e.addend + at)) : sums[i];
        value = clamped(value, splat(e.clamp.low), splat(e.clamp.high));
        if (e.gate) value = gated(value, slot.read(e.gate + at), splat(e.open.low), splat(e.open.high));
        slot.write(value, y + at);
      }
    });
  }
}

void winograd_output_gradient(const Rows<outputs>& rows, Index count, float* to, Index gap) {
  for_each_slot(count, [=](auto slot) HWY_ATTR {
    Vector d[outputs];
    CIRCLET_UNROLLED for (int i = 0; i < outputs; ++i) d[i] = slot.read_or_zero(rows[i]);
    slot.write(d[0], to);
    write_pair(slot, Add(d[0], d[2]), Add(d[1], d[3]), to + gap, gap);
    write_pair(slot, times_plus(4, d[2], d[0]), times_plus(8, d[3], Add(d[1], d[1])), to + 3 * gap, gap);
    slot.write(d[3], to + 5 * gap);
  });
}

void winograd_filter_gradient(const float* from, Index gap, Index count, float* dfilter, bool accumulate) {
  for_each_slot(count, [=](auto slot) HWY_ATTR {
    const Folded m = read_folded(slot, from, gap);
    const Vector sums[taps] = {times_plus(0.25F, m.first, times(1.F / 24, times_plus(-4, m.sum_1, m.sum_2))),
                               times(1.F / 12, times_plus(-2, m.difference_1, m.difference_2)),
                               times_plus(1.F / 6, Sub(m.sum_2, m.sum_1), m.last)};
    CIRCLET_UNROLLED for (int i = 0; i < taps; ++i) {
      float* const row = dfilter + i * count;
      slot.write(accumulate ? Add(sums[i], slot.read(row)) : sums[i], row);
    }
  });
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(winograd_input);
HWY_EXPORT(winograd_filter);
HWY_EXPORT(winograd_output);
HWY_EXPORT(winograd_output_gradient);
HWY_EXPORT(winograd_filter_gradient);

void winograd::transform_input(const Rows<points>& rows, Index count, float* to, Index gap) {
  HWY_DYNAMIC_DISPATCH(winograd_input)(rows, count, to, gap);
}

void winograd::transform_filter(const Rows<taps>& rows, Index count, float* to, Index gap) {
  HWY_DYNAMIC_DISPATCH(winograd_filter)(rows, count, to, gap);
}

void winograd::untransform_output(const float* from, Index gap, Index rows, Index width, Index channels, float* y,
                                  const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(winograd_output)(from, gap, rows, width, channels, y, epilogue);
}

void winograd::transform_output_gradient(const Rows<outputs>& rows, Index count, float* to, Index gap) {
  HWY_DYNAMIC_DISPATCH(winograd_output_gradient)(rows, count, to, gap);
}

void winograd::untransform_filter_gradient(const float* from, Index gap, Index count, float* dfilter, bool accumulate) {
  HWY_DYNAMIC_DISPATCH(winograd_filter_gradient)(from, gap, count, dfilter, accumulate);
}

}  // namespace circlet::kernels
#endif
