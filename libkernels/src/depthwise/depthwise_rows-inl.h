// Square depthwise filters of stride 1 or 2, slid along image rows, one vector of channels at a time.
#if defined(CIRCLET_DEPTHWISE_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_DEPTHWISE_ROWS_INL_H
#undef CIRCLET_DEPTHWISE_ROWS_INL_H
#else
#define CIRCLET_DEPTHWISE_ROWS_INL_H
#endif

#include "depthwise/depthwise_slide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

// Cursors on N rows of an image. A row of padding reads the same zeros again and again, so borders need no other code.
template <int N, class Access>
class RowCursors {
 public:
  HWY_INLINE RowCursors(const float* image, Index top, Index height, Index width, Index channels, Access access)
      : access_(access) {
    alignas(64) static constexpr float padding[lanes] = {};
    CIRCLET_UNROLLED for (int line = 0; line < N; ++line) {
      const bool real = within(top + line, height);
      at_[line] = real ? image + (top + line) * width * channels : padding;
      step_[line] = real ? channels : 0;
    }
  }

  HWY_INLINE Vector next(int line) {
    const Vector value = access_.load(at_[line]);
    at_[line] += step_[line];
    return value;
  }

 private:
  const float* at_[N];
  Index step_[N];
  Access access_;
};

// A slide takes one vector of each pixel, and the hardware's prefetcher follows that badly. So tensors too large for
// the second-level cache are streamed: while one band is computed, the next is fetched from end to end. On Zen 5 that
// takes 25 to 50% off the time for tensors in memory, and adds up to 30% for those in the third-level cache.
HWY_INLINE bool is_streamed(const Depthwise& shape, Index images) {
  return images * shape.window.in_h * shape.window.in_w * shape.channels > Index{1} << 17;
}

// Fetches Vectors vectors at each step. It runs past the tensor's end, where a prefetch does no harm.
template <bool Streams, int Vectors = 1>
class Lookahead {
 public:
  HWY_INLINE Lookahead(const float* tensor, Index first) : at_(tensor + first) {}

  HWY_INLINE void step() {
    if constexpr (Streams) {
      CIRCLET_UNROLLED for (int i = 0; i < Vectors * lanes; i += cache_line_floats) __builtin_prefetch(at_ + i, 0, 2);
      at_ += Vectors * lanes;
    }
  }

 private:
  const float* at_;
};

// Over the rows of x that the next band of outputs is the first to read.
template <bool Streams, int K, int Stride>
HWY_INLINE auto inputs_after(const Depthwise& shape, const float* x, Index image, Range band) {
  const Window& w = shape.window;
  const Index row = image * w.in_h + (band.end - 1) * Stride + K - w.pad_top;
  return Lookahead<Streams, Stride * Stride>(x, row * w.in_w * shape.channels);
}

// All channels of a band of rows are done before the next band, which is thus fetched into the cache only once.
HWY_INLINE Index band_rows(const Depthwise& shape, bool streams) {
  const Index band_floats = streams ? 16384 : 65536;  // what is in use, and what is fetched, fit the second-level cache
  return std::max<Index>(1, band_floats / std::max<Index>(1, shape.window.in_w * shape.channels));
}

template <int K, int Stride, bool Streams, bool OnlyClamps = false>
HWY_NOINLINE void forward_by_rows(const Depthwise& shape, Index images, const float* x, Filter filter, float* y,
                                  const Epilogue& epilogue, Part part) {
  const Window w = shape.window;
  const Index channels = shape.channels;
  const Finisher finisher(epilogue, y);
  const Index rows = band_rows(shape, Streams);
  for_each_run(part.of(images * w.out_h), w.out_h, rows, [&](Index image, Range band) CIRCLET_INLINED {
    const Index next = (image * w.out_h + band.end) * w.out_w * channels;
    auto next_x = inputs_after<Streams, K, Stride>(shape, x, image, band);
    Lookahead<Streams> next_y(y, next), next_gate(epilogue.gate != nullptr ? epilogue.gate : y, next);
    sweep(channels, [&](Index channel, auto access) CIRCLET_INLINED {
      Vector taps[K][K];
      for_each_tap<K>([&](int ky, int kx) CIRCLET_INLINED {
        taps[ky][kx] = access.load(filter.first + (ky * K + kx) * filter.stride + channel);
      });
      const Vector bias = bias_at(epilogue, channel, access);
      const float* in = x + image * w.in_h * w.in_w * channels + channel;
      for (Index row = band.begin; row < band.end; ++row) {
        const RowCursors<K, decltype(access)> lines(in, row * Stride - w.pad_top, w.in_h, w.in_w, channels, access);
        const Index out = (image * w.out_h + row) * w.out_w * channels + channel;
        slide_filter<K, Stride>({w.in_w, w.out_w, w.pad_left}, lines, taps, bias,
                                [&](Index column, Vector sum) CIRCLET_INLINED {
                                  next_x.step();
                                  next_y.step();
                                  if constexpr (Stride == 1) next_gate.step();
                                  finisher.store<OnlyClamps>(sum, out + column * channels, access);
                                });
      }
    });
  });
}

template <int K, int Stride, bool Streams>
HWY_NOINLINE void filter_gradient_by_rows(const Depthwise& shape, Index images, const float* x, const float* dy,
                                          float* dfilter, Range own_channels) {
  const Window w = shape.window;
  const Index channels = shape.channels;
  for_each_run({0, images * w.out_h}, w.out_h, band_rows(shape, Streams), [&](Index image, Range band) CIRCLET_INLINED {
    auto next_x = inputs_after<Streams, K, Stride>(shape, x, image, band);
    Lookahead<Streams> next_dy(dy, (image * w.out_h + band.end) * w.out_w * channels);
    sweep(own_channels, [&](Index channel, auto access) CIRCLET_INLINED {
      Vector sums[K][K];
      for_each_tap<K>([&](int ky, int kx) CIRCLET_INLINED { sums[ky][kx] = zeros(); });
      const float* in = x + image * w.in_h * w.in_w * channels + channel;
      for (Index row = band.begin; row < band.end; ++row) {
        const RowCursors<K, decltype(access)> lines(in, row * Stride - w.pad_top, w.in_h, w.in_w, channels, access);
        const float* out = dy + (image * w.out_h + row) * w.out_w * channels + channel;
        slide_gradient<K, Stride>({w.in_w, w.out_w, w.pad_left}, lines, sums, [&](Index column) CIRCLET_INLINED {
          next_x.step();
          next_dy.step();
          return access.load(out + column * channels);
        });
      }
      for_each_tap<K>([&](int ky, int kx) CIRCLET_INLINED {
        float* to = dfilter + (ky * K + kx) * channels + channel;
        access.store(hn::Add(access.load(to), sums[ky][kx]), to);
      });
    });
  });
}

// One row of the input gradient at stride 2. Each column of dy completes two of dx: one from the even taps, and one
// from the odd.
template <int N, int K, class Lines, class Emit>
HWY_INLINE void slide_back(Track track, Lines lines, const Vector (&taps)[N][K], Vector bias, Emit emit) {
  Vector recent[N][overlap<K, 2>];
  for_each_tap<N, overlap<K, 2>>([&](int line, int age) CIRCLET_INLINED { recent[line][age] = zeros(); });
  for (Index t = 0; 2 * t - track.pad < track.in_length; ++t) {
    CIRCLET_UNROLLED for (int line = 0; line < N; ++line) {
      push(HWY_LIKELY(t < track.out_length) ? lines.next(line) : zeros(), recent[line]);
    }
    Vector sums[2] = {bias, bias};
    for_each_tap<N, K>([&](int line, int tap) CIRCLET_INLINED {
      sums[tap % 2] = hn::MulAdd(recent[line][tap / 2], taps[line][tap], sums[tap % 2]);
    });
    CIRCLET_UNROLLED for (int phase = 0; phase < 2; ++phase) {
      const Index column = 2 * t + phase - track.pad;
      if (HWY_LIKELY(within(column, track.in_length))) emit(column, sums[phase]);
    }
  }
}

// The rows of dx in a band that see only the filter's rows Phase, Phase + 2, ... Calls each_output() as it goes.
template <int K, int Phase, class Each>
HWY_INLINE void input_gradient_phase(const Window& w, Index channels, Index image, Range band, const float* dy,
                                     const float* filter, const Epilogue& epilogue, const Finisher& finisher,
                                     Each each_output) {
  constexpr int n = (K - Phase + 1) / 2;
  sweep(channels, [&](Index channel, auto access) CIRCLET_INLINED {
    Vector taps[n][K];  // the lowest row of the filter meets the highest of dy
    for_each_tap<n, K>([&](int line, int kx) CIRCLET_INLINED {
      taps[line][kx] = access.load(filter + ((Phase + 2 * (n - 1 - line)) * K + kx) * channels + channel);
    });
    const Vector bias = bias_at(epilogue, channel, access);
    const float* out = dy + image * w.out_h * w.out_w * channels + channel;
    for (Index row = band.begin + (band.begin + w.pad_top + Phase) % 2; row < band.end; row += 2) {
      const RowCursors<n, decltype(access)> lines(out, (row + w.pad_top) / 2 - (n - 1), w.out_h, w.out_w, channels,
                                                  access);
      const Index in = (image * w.in_h + row) * w.in_w * channels + channel;
      slide_back({w.in_w, w.out_w, w.pad_left}, lines, taps, bias, [&](Index column, Vector sum) CIRCLET_INLINED {
        each_output();
        finisher.store(sum, in + column * channels, access);
      });
    }
  });
}

template <int K, bool Streams>
HWY_NOINLINE void strided_input_gradient_by_rows(const Depthwise& shape, Index images, const float* dy,
                                                 const float* filter, float* dx, const Epilogue& epilogue, Part part) {
  const Window w = shape.window;
  const Finisher finisher(epilogue, dx);
  const Index rows = band_rows(shape, Streams);
  for_each_run(part.of(images * w.in_h), w.in_h, rows, [&](Index image, Range band) CIRCLET_INLINED {
    const Index next = (image * w.in_h + band.end) * w.in_w * shape.channels;
    Lookahead<Streams> next_dx(dx, next), next_gate(epilogue.gate != nullptr ? epilogue.gate : dx, next);
    const auto fetch = [&]() CIRCLET_INLINED {
      next_dx.step();
      next_gate.step();
    };
    input_gradient_phase<K, 0>(w, shape.channels, image, band, dy, filter, epilogue, finisher, fetch);
    input_gradient_phase<K, 1>(w, shape.channels, image, band, dy, filter, epilogue, finisher, fetch);
  });
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
