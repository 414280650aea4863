// Depthwise filters of stride 1 on so few channels that a vector holds several pixels. A row is then a flat array, in
// which neighbours are `channels` apart. The filter slides down strips one vector wide, with masks for the side
// padding.
#if defined(CIRCLET_DEPTHWISE_STRIPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_DEPTHWISE_STRIPS_INL_H
#undef CIRCLET_DEPTHWISE_STRIPS_INL_H
#else
#define CIRCLET_DEPTHWISE_STRIPS_INL_H
#endif

#include "depthwise/depthwise_slide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

// Strips reach past the ends of a row, which is safe only where masked lanes are never read.
inline constexpr bool has_masked_loads = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

HWY_INLINE bool suits_strips(const Depthwise& shape) {
  return has_masked_loads && shape.channels < lanes && lanes % shape.channels == 0;
}

// The same channels for each pixel of a vector.
HWY_INLINE Vector load_repeated(const float* from, Index channels) {
  float repeated[lanes];
  for (Index lane = 0; lane < lanes; ++lane) repeated[lane] = from[lane & (channels - 1)];
  return load(repeated);
}

// Cursors that go down an image, one for each column of the filter.
template <int K>
class StripCursors {
 public:
  // For the `count` outputs from `first` on in their row.
  HWY_INLINE StripCursors(const Depthwise& shape, const float* image, Index first, Index count)
      : image_(image), row_floats_(shape.window.in_w * shape.channels) {
    CIRCLET_UNROLLED for (int line = 0; line < K; ++line) {
      at_[line] = first + (line - shape.window.pad_left) * shape.channels;
      real_[line] = hn::AndNot(hn::FirstN(floats, std::clamp<Index>(-at_[line], 0, count)),
                               hn::FirstN(floats, std::clamp<Index>(row_floats_ - at_[line], 0, count)));
    }
  }

  HWY_INLINE Vector next(int line) {
    const Vector value = hn::MaskedLoad(real_[line], floats, image_ + at_[line]);
    at_[line] += row_floats_;
    return value;
  }

 private:
  const float* image_;
  Index row_floats_;
  Index at_[K];
  hn::Mask<Floats> real_[K];
};

// Calls body(track, cursors, offset of the top output, access) for each of the part's strips.
template <int K, class Body>
HWY_INLINE void for_each_strip(const Depthwise& shape, Index images, const float* x, Part part, Body body) {
  const Window w = shape.window;
  const Index row_floats = w.out_w * shape.channels, strips = (row_floats + lanes - 1) / lanes;
  const Range own = part.of(images * strips);
  for (Index strip = own.begin; strip < own.end; ++strip) {
    const Index image = strip / strips, first = strip % strips * lanes;
    const FirstLanes access{std::min(lanes, row_floats - first)};
    const StripCursors<K> lines(shape, x + image * w.in_h * w.in_w * shape.channels, first, access.count);
    body(Track{w.in_h, w.out_h, w.pad_top}, lines, image * w.out_h * row_floats + first, access);
  }
}

template <int K>
HWY_NOINLINE void forward_by_strips(const Depthwise& shape, Index images, const float* x, Filter filter, float* y,
                                    const Epilogue& epilogue, Part part) {
  const Index row_floats = shape.window.out_w * shape.channels;
  const Finisher finisher(epilogue, y);
  const Vector bias = epilogue.bias != nullptr ? load_repeated(epilogue.bias, shape.channels) : zeros();
  Vector taps[K][K];
  for_each_tap<K>([&](int ky, int kx) CIRCLET_INLINED {
    taps[kx][ky] = load_repeated(filter.first + (ky * K + kx) * filter.stride, shape.channels);
  });
  for_each_strip<K>(shape, images, x, part, [&](Track track, auto lines, Index out, FirstLanes access) CIRCLET_INLINED {
    slide_filter<K, 1>(track, lines, taps, bias, [&](Index row, Vector sum) CIRCLET_INLINED {
      finisher.store(sum, out + row * row_floats, access);
    });
  });
}

template <int K>
HWY_NOINLINE void filter_gradient_by_strips(const Depthwise& shape, Index images, const float* x, const float* dy,
                                            float* dfilter) {
  const Index channels = shape.channels, row_floats = shape.window.out_w * channels;
  Vector sums[K][K];
  for_each_tap<K>([&](int ky, int kx) CIRCLET_INLINED { sums[kx][ky] = zeros(); });
  for_each_strip<K>(shape, images, x, {}, [&](Track track, auto lines, Index out, FirstLanes access) CIRCLET_INLINED {
    slide_gradient<K, 1>(track, lines, sums,
                         [&](Index row) CIRCLET_INLINED { return access.load(dy + out + row * row_floats); });
  });
  float by_lane[K * K][lanes];
  for_each_tap<K>([&](int ky, int kx) CIRCLET_INLINED { store(sums[kx][ky], by_lane[ky * K + kx]); });
  for (int tap = 0; tap < K * K; ++tap) {
    for (Index lane = 0; lane < lanes; ++lane) dfilter[tap * channels + (lane & (channels - 1))] += by_lane[tap][lane];
  }
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
