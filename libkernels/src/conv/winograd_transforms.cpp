#include "conv/winograd_transforms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/winograd_transforms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "conv/winograd_points-inl.h"
#include "simd/arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

using winograd::Rows;

template <class Access>
HWY_INLINE Vector load_or_zero(Access access, const float* row, Index at) {
  return row ? access.load(row + at) : zeros();
}

// From rows to the six points.
template <int Count, void (*Spread)(const Vector (&)[Count], Vector (&)[points])>
HWY_INLINE void spread_rows(const Rows<Count>& rows, Index count, float* to, Index gap) {
  sweep(count, [=](Index lane, auto access) CIRCLET_INLINED {
    Vector given[Count], spread[points];
    CIRCLET_UNROLLED for (int i = 0; i < Count; ++i) given[i] = load_or_zero(access, rows[i], lane);
    Spread(given, spread);
    CIRCLET_UNROLLED for (int i = 0; i < points; ++i) access.store(spread[i], to + i * gap + lane);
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
    sweep(channels, [=](Index lane, auto access) CIRCLET_INLINED {
      Vector m[points], sums[outputs];
      CIRCLET_UNROLLED for (int i = 0; i < points; ++i) m[i] = access.load(from + pixel + i * gap + lane);
      m[1] = hn::Add(m[1], load_or_zero(access, e.bias, lane));  // every output takes the point 1 once
      gather_output(m, sums);
      CIRCLET_UNROLLED for (int i = 0; i < outputs; ++i) {
        if (i >= rows) break;
        const Index at = i * row_size + pixel;
        Vector value = e.addend ? hn::Add(sums[i], access.load(e.addend + at + lane)) : sums[i];
        value = clamped(value, splat(e.clamp.low), splat(e.clamp.high));
        if (e.gate) value = gated(value, access.load(e.gate + at + lane), splat(e.open.low), splat(e.open.high));
        access.store(value, y + at + lane);
      }
    });
  }
}

void winograd_output_gradient(const Rows<outputs>& rows, Index count, float* to, Index gap) {
  spread_rows<outputs, spread_output_gradient>(rows, count, to, gap);
}

void winograd_filter_gradient(const float* from, Index gap, Index count, float* dfilter, bool accumulate) {
  sweep(count, [=](Index lane, auto access) CIRCLET_INLINED {
    Vector u[points], sums[taps];
    CIRCLET_UNROLLED for (int i = 0; i < points; ++i) u[i] = access.load(from + i * gap + lane);
    gather_filter_gradient(u, sums);
    CIRCLET_UNROLLED for (int i = 0; i < taps; ++i) {
      float* const row = dfilter + i * count;
      access.store(accumulate ? hn::Add(sums[i], access.load(row + lane)) : sums[i], row + lane);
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
