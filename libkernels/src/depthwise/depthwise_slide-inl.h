// The core of the fast depthwise kernels: a K x K window, held in registers, slides along K parallel lines of the
// input. Each input vector is loaded once and serves all the windows that it is in, and padding is skipped, not stored.
#if defined(CIRCLET_DEPTHWISE_SLIDE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_DEPTHWISE_SLIDE_INL_H
#undef CIRCLET_DEPTHWISE_SLIDE_INL_H
#else
#define CIRCLET_DEPTHWISE_SLIDE_INL_H
#endif

#include "kernels/depthwise.h"
#include "simd/arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

// One axis of a window.
struct Track {
  Index in_length;
  Index out_length;
  Index pad;
};

// The windows that each input is part of along one axis, at most.
template <int K, int Stride>
inline constexpr int overlap = (K + Stride - 1) / Stride;

// A filter, read forward or flipped. Tap t's channels start at first + t * stride.
struct Filter {
  const float* first;
  Index stride;
};

// Applies an epilogue, all but its bias, and stores the result.
class Finisher {
 public:
  HWY_INLINE Finisher(const Epilogue& epilogue, float* out)
      : low_(splat(epilogue.clamp.low)),
        high_(splat(epilogue.clamp.high)),
        open_low_(splat(epilogue.open.low)),
        open_high_(splat(epilogue.open.high)),
        addend_(epilogue.addend),
        gate_(epilogue.gate),
        out_(out) {}

  // OnlyClamps promises that there is no addend and no gate.
  template <bool OnlyClamps = false, class Access>
  HWY_INLINE void store(Vector value, Index at, Access access) const {
    if (!OnlyClamps && addend_ != nullptr) value = hn::Add(value, access.load(addend_ + at));
    value = clamped(value, low_, high_);
    if (!OnlyClamps && gate_ != nullptr) value = gated(value, access.load(gate_ + at), open_low_, open_high_);
    access.store(value, out_ + at);
  }

 private:
  Vector low_, high_, open_low_, open_high_;
  const float* addend_;
  const float* gate_;
  float* out_;
};

template <class Access>
HWY_INLINE Vector bias_at(const Epilogue& epilogue, Index channel, Access access) {
  return epilogue.bias != nullptr ? access.load(epilogue.bias + channel) : zeros();
}

HWY_INLINE bool within(Index position, Index length) {
  return static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(length);
}

// Makes room for `newest` at the front, and drops the last.
template <int N>
HWY_INLINE void push(Vector newest, Vector (&queue)[N]) {
  CIRCLET_UNROLLED for (int i = N - 1; i > 0; --i) queue[i] = queue[i - 1];
  queue[0] = newest;
}

// Reads the inputs that step `t` brings, and calls meet(input, line, tap along the line, age) for each window that they
// are in: the one that starts at step t - age.
template <int K, int Stride, class Lines, class Meet>
HWY_INLINE void read_step(Index t, Track track, Lines& lines, Meet meet) {
  CIRCLET_UNROLLED for (int phase = 0; phase < Stride; ++phase) {
    if (HWY_UNLIKELY(!within(t * Stride + phase - track.pad, track.in_length))) continue;
    CIRCLET_UNROLLED for (int line = 0; line < K; ++line) {
      const Vector input = lines.next(line);
      CIRCLET_UNROLLED for (int tap = phase; tap < K; tap += Stride) meet(input, line, tap, tap / Stride);
    }
  }
}

// Calls emit(position, sum) for each output in turn.
template <int K, int Stride, class Lines, class Emit>
HWY_INLINE void slide_filter(Track track, Lines lines, const Vector (&taps)[K][K], Vector bias, Emit emit) {
  constexpr int oldest = overlap<K, Stride> - 1;
  Vector sums[oldest + 1];
  CIRCLET_UNROLLED for (Vector& sum : sums) sum = bias;
  for (Index t = track.pad / Stride; t < track.out_length + oldest; ++t) {
    read_step<K, Stride>(t, track, lines, [&](Vector input, int line, int tap, int age) CIRCLET_INLINED {
      sums[age] = hn::MulAdd(input, taps[line][tap], sums[age]);
    });
    if (HWY_LIKELY(t >= oldest)) emit(t - oldest, sums[oldest]);
    push(bias, sums);
  }
}

// Adds each tap's inputs, times dy(position) of their windows, to its sum.
template <int K, int Stride, class Lines, class Gradient>
HWY_INLINE void slide_gradient(Track track, Lines lines, Vector (&sums)[K][K], Gradient dy) {
  constexpr int oldest = overlap<K, Stride> - 1;
  Vector recent[oldest + 1];
  CIRCLET_UNROLLED for (Vector& gradient : recent) gradient = zeros();
  for (Index t = 0; t < track.out_length + oldest; ++t) {
    push(HWY_LIKELY(t < track.out_length) ? dy(t) : zeros(), recent);
    read_step<K, Stride>(t, track, lines, [&](Vector input, int line, int tap, int age) CIRCLET_INLINED {
      sums[line][tap] = hn::MulAdd(input, recent[age], sums[line][tap]);
    });
  }
}

// Calls body(row, column) for each tap.
template <int Rows, int Columns = Rows, class Body>
HWY_INLINE void for_each_tap(Body body) {
  CIRCLET_UNROLLED for (int row = 0; row < Rows; ++row) {
    CIRCLET_UNROLLED for (int column = 0; column < Columns; ++column) body(row, column);
  }
}

// Calls body(image, run) for runs of at most `longest` items that lie in one image. Items count through all images.
template <class Body>
HWY_INLINE void for_each_run(Range items, Index per_image, Index longest, Body body) {
  for (Index item = items.begin; item < items.end;) {
    const Index begin = item % per_image;
    const Index size = std::min({longest, per_image - begin, items.end - item});
    body(item / per_image, Range{begin, begin + size});
    item += size;
  }
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
