#include "conv/winograd_transforms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/winograd_transforms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "conv/winograd_points-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

using winograd::Rows;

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

// From rows to the six points.
template <int Count, void (*Spread)(const Vector (&)[Count], Vector (&)[points])>
HWY_INLINE void spread_rows(const Rows<Count>& rows, Index count, float* to, Index gap) {
  for_each_slot(count, [=](auto slot) HWY_ATTR {
    Vector given[Count], spread[points];
    CIRCLET_UNROLLED for (int i = 0; i < Count; ++i) given[i] = slot.read_or_zero(rows[i]);
    Spread(given, spread);
    CIRCLET_UNROLLED for (int i = 0; i < points; ++i) slot.write(spread[i], to + i * gap);
  });
}

}  // namespace

void winograd_input(const Rows<points>& rows, Index count, float* to, Index gap) {
  spread_rows<points, spread_input>(rows, count, to, gap);
}

void winograd_filter(const Rows<taps>& rows, Index count, float* to, Index gap) {
  spread_rows<taps, spread_filter>(rows, count, to, gap);
}

void winograd_output(const float* from, Index gap, Index rows, Index width, Index channels, float* y,
                     const Epilogue& epilogue) {
  const Epilogue e = epilogue;  // a copy, which no store can change
  const Index row_size = width * channels;
  for (Index pixel = 0; pixel < row_size; pixel += channels) {
    for_each_slot(channels, [=](auto slot) HWY_ATTR {
      Vector m[points], sums[outputs];
      CIRCLET_UNROLLED for (int i = 0; i < points; ++i) m[i] = slot.read(from + pixel + i * gap);
      m[1] = hn::Add(m[1], slot.read_or_zero(e.bias));  // every output takes the point 1 once
      gather_output(m, sums);
      CIRCLET_UNROLLED for (int i = 0; i < outputs; ++i) {
        if (i >= rows) break;
        const Index at = i * row_size + pixel;
        Vector value = e.addend ? hn::Add(sums[i], slot.read(e.addend + at)) : sums[i];
        value = clamped(value, splat(e.clamp.low), splat(e.clamp.high));
        if (e.gate) value = gated(value, slot.read(e.gate + at), splat(e.open.low), splat(e.open.high));
        slot.write(value, y + at);
      }
    });
  }
}

void winograd_output_gradient(const Rows<outputs>& rows, Index count, float* to, Index gap) {
  spread_rows<outputs, spread_output_gradient>(rows, count, to, gap);
}

void winograd_filter_gradient(const float* from, Index gap, Index count, float* dfilter, bool accumulate) {
  for_each_slot(count, [=](auto slot) HWY_ATTR {
    Vector u[points], sums[taps];
    CIRCLET_UNROLLED for (int i = 0; i < points; ++i) u[i] = slot.read(from + i * gap);
    gather_filter_gradient(u, sums);
    CIRCLET_UNROLLED for (int i = 0; i < taps; ++i) {
      float* const row = dfilter + i * count;
      slot.write(accumulate ? hn::Add(sums[i], slot.read(row)) : sums[i], row);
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
