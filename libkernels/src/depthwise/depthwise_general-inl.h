// Depthwise filters of any size, stride and dilation: a pixel at a time, over the taps that fall inside the image.
#if defined(CIRCLET_DEPTHWISE_GENERAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CIRCLET_DEPTHWISE_GENERAL_INL_H
#undef CIRCLET_DEPTHWISE_GENERAL_INL_H
#else
#define CIRCLET_DEPTHWISE_GENERAL_INL_H
#endif

#include <numeric>

#include "depthwise/depthwise_slide-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {

// The taps along one axis that join a pixel to the other image: `count` of them, evenly spaced in both.
struct Reach {
  Index count;
  Index tap, tap_step;
  Index position, position_step;
};

struct WindowAxis {
  Index in, out, kernel, stride, dilation, pad;

  Reach inputs_of(Index output) const {
    const Index start = output * stride - pad;
    const Index first = start < 0 ? (dilation - 1 - start) / dilation : 0;
    const Index end = std::min(kernel, (in - start + dilation - 1) / dilation);
    return {end - first, first, 1, start + first * dilation, dilation};
  }

  Reach outputs_of(Index input) const {
    const Index common = std::gcd(stride, dilation), tap_step = stride / common, output_step = dilation / common;
    for (Index tap = 0; tap < kernel && tap * dilation <= input + pad; ++tap) {
      const Index start = input + pad - tap * dilation, output = start / stride;
      if (start % stride != 0 || output >= out) continue;
      return {1 + std::min((kernel - 1 - tap) / tap_step, output / output_step), tap, tap_step, output, -output_step};
    }
    return {};
  }
};

inline WindowAxis vertical(const Window& w) {
  return {w.in_h, w.out_h, w.kernel_h, w.stride_h, w.dilation_h, w.pad_top};
}
inline WindowAxis horizontal(const Window& w) {
  return {w.in_w, w.out_w, w.kernel_w, w.stride_w, w.dilation_w, w.pad_left};
}

// One pixel's links to the other image.
struct Links {
  Reach down, across;
  Index first_row;  // of the other image, counted through all images
  Index width, kernel_w, channels;

  // Calls body(offset in the filter, offset in the other image).
  template <class Body>
  HWY_INLINE void for_each(Index channel, Body body) const {
    for (Index i = 0; i < down.count; ++i) {
      const Index tap = (down.tap + i * down.tap_step) * kernel_w + across.tap;
      const Index pixel = (first_row + down.position + i * down.position_step) * width + across.position;
      for (Index j = 0; j < across.count; ++j) {
        body((tap + j * across.tap_step) * channels + channel, (pixel + j * across.position_step) * channels + channel);
      }
    }
  }
};

enum class Side { Input, Output };

// Calls body(offset, links) for each of the part's pixels on one side of the filter.
template <Side Own, class Body>
HWY_INLINE void for_each_pixel(const Depthwise& shape, Index images, Part part, Body body) {
  constexpr auto own = Own == Side::Output ? &WindowAxis::out : &WindowAxis::in;
  constexpr auto other = Own == Side::Output ? &WindowAxis::in : &WindowAxis::out;
  constexpr auto reach = Own == Side::Output ? &WindowAxis::inputs_of : &WindowAxis::outputs_of;
  const WindowAxis ys = vertical(shape.window), xs = horizontal(shape.window);
  const Range rows = part.of(images * (ys.*own));
  for (Index row = rows.begin; row < rows.end; ++row) {
    Links links{(ys.*reach)(row % (ys.*own)), {}, row / (ys.*own) * (ys.*other), xs.*other, xs.kernel, shape.channels};
    for (Index column = 0; column < xs.*own; ++column) {
      links.across = (xs.*reach)(column);
      body((row * (xs.*own) + column) * shape.channels, links);
    }
  }
}

// The forward pass if the output's side is written, and the input gradient otherwise.
template <Side Written>
HWY_NOINLINE void filter_by_pixels(const Depthwise& shape, Index images, const float* from, const float* filter,
                                   float* to, const Epilogue& epilogue, Part part) {
  const Finisher finisher(epilogue, to);
  for_each_pixel<Written>(shape, images, part, [&](Index pixel, const Links& links) CIRCLET_INLINED {
    sweep(links.channels, [&](Index channel, auto access) CIRCLET_INLINED {
      Vector sum = bias_at(epilogue, channel, access);
      links.for_each(channel, [&](Index tap, Index at) CIRCLET_INLINED {
        sum = hn::MulAdd(access.load(from + at), access.load(filter + tap), sum);
      });
      finisher.store(sum, pixel + channel, access);
    });
  });
}

HWY_INLINE void filter_gradient_by_pixels(const Depthwise& shape, Index images, const float* x, const float* dy,
                                          float* dfilter, Range own_channels) {
  for_each_pixel<Side::Output>(shape, images, {}, [&](Index pixel, const Links& links) CIRCLET_INLINED {
    sweep(own_channels, [&](Index channel, auto access) CIRCLET_INLINED {
      const Vector gradient = access.load(dy + pixel + channel);
      links.for_each(channel, [&](Index tap, Index at) CIRCLET_INLINED {
        access.store(hn::MulAdd(access.load(x + at), gradient, access.load(dfilter + tap)), dfilter + tap);
      });
    });
  });
}

}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
