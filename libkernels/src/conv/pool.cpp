#include "kernels/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/pool.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// The part of one window that lies inside the image. `Side` is its height and width if they are known, and else 0.
template <Index Side>
struct Patch {
  Index first;  // the offset of its top left pixel
  Index height, width;
  Index row_stride, pixel_stride;

  // Calls body(offset) for each pixel, in row order.
  template <class Body>
  HWY_INLINE void for_each(Index channel, Body body) const {
    for (Index y = 0; y < (Side > 0 ? Side : height); ++y) {
      for (Index x = 0; x < (Side > 0 ? Side : width); ++x) body(first + y * row_stride + x * pixel_stride + channel);
    }
  }
  HWY_INLINE Vector share() const { return splat(1.0F / std::max<Index>(height * width, 1)); }
};

HWY_INLINE Range inside(Index start, Index size, Index limit) {
  return {std::clamp<Index>(start, 0, limit), std::clamp<Index>(start + size, 0, limit)};
}

// One part's output rows, counted through all images, and its channels.
struct Share {
  Range rows;
  Range channels;
};

template <Index Side, class Body>
HWY_INLINE void walk_windows(const Pool pool, const Share share, Body body) {
  const Window& w = pool.window;
  for (Index row = share.rows.begin; row < share.rows.end; ++row) {
    const Range ys = inside(row % w.out_h * w.stride_h - w.pad_top, w.kernel_h, w.in_h);
    const Index top = (row / w.out_h * w.in_h + ys.begin) * w.in_w;
    for (Index column = 0; column < w.out_w; ++column) {
      const Index left = column * w.stride_w - w.pad_left;
      const Range xs = Side > 0 ? Range{left, left + Side} : inside(left, w.kernel_w, w.in_w);
      const Patch<Side> patch{(top + xs.begin) * pool.channels, ys.size(), xs.size(), w.in_w * pool.channels,
                              pool.channels};
      const Index out = (row * w.out_w + column) * pool.channels;
      sweep(share.channels,
            [&](Index channel, auto access) CIRCLET_INLINED { body(patch, channel, out + channel, access); });
    }
  }
}

// Calls body(patch, channel, output offset, access) for each vector of outputs. Whole 2x2 windows are unrolled.
template <class Body>
HWY_INLINE void for_each_window(const Pool& pool, Share share, Body body) {
  const Window& w = pool.window;
  const bool unpadded = w.pad_top == 0 && w.pad_left == 0 && (w.out_h - 1) * w.stride_h + w.kernel_h <= w.in_h &&
                        (w.out_w - 1) * w.stride_w + w.kernel_w <= w.in_w;
  if (unpadded && w.kernel_h == 2 && w.kernel_w == 2) {
    walk_windows<2>(pool, share, body);
  } else {
    walk_windows<0>(pool, share, body);
  }
}

Share share_rows(const Pool& pool, Index images, Part part) {
  return {part.of(images * pool.window.out_h), {0, pool.channels}};
}

// Whether each input pixel is in exactly one window.
bool tiles_image(const Window& w) {
  return w.stride_h == w.kernel_h && w.stride_w == w.kernel_w && w.out_h * w.stride_h - w.pad_top >= w.in_h &&
         w.out_w * w.stride_w - w.pad_left >= w.in_w;
}

// Calls body(patch, channel, output offset, access, give), which hands each pixel its gradient by give(value, offset).
// Tiles store it at once. Other windows add onto zeros, and parts then share out channels, since rows would collide.
template <class Body>
HWY_INLINE void spread_gradient(const Pool& pool, Index images, float* dx, Part part, Body body) {
  const Window& w = pool.window;
  const bool tiles = tiles_image(w);
  const Share share =
      tiles ? share_rows(pool, images, part) : Share{{0, images * w.out_h}, part.of(pool.channels, lanes)};
  for (Index pixel = 0; !tiles && pixel < images * w.in_h * w.in_w; ++pixel) {
    float* to = dx + pixel * pool.channels;
    sweep(share.channels, [&](Index channel, auto access) CIRCLET_INLINED { access.store(zeros(), to + channel); });
  }
  for_each_window(pool, share, [&](auto patch, Index channel, Index out, auto access) CIRCLET_INLINED {
    body(patch, channel, out, access, [&](Vector value, Index at) CIRCLET_INLINED {
      access.store(tiles ? value : hn::Add(value, access.load(dx + at)), dx + at);
    });
  });
}

template <Index Side, class Access>
HWY_INLINE Vector largest_in(Patch<Side> patch, Index channel, const float* x, Access access) {
  Vector largest = splat(-infinity);
  patch.for_each(channel, [&](Index at) CIRCLET_INLINED { largest = maximum(largest, access.load(x + at)); });
  return largest;
}

void run_max_pool(const Pool& pool, Index images, const float* x, float* y, Part part) {
  for_each_window(pool, share_rows(pool, images, part),
                  [=](auto patch, Index channel, Index out, auto access)
                      CIRCLET_INLINED { access.store(largest_in(patch, channel, x, access), y + out); });
}

void run_average_pool(const Pool& pool, Index images, const float* x, float* y, Part part) {
  for_each_window(pool, share_rows(pool, images, part),
                  [=](auto patch, Index channel, Index out, auto access) CIRCLET_INLINED {
                    Vector sum = zeros();
                    patch.for_each(channel, [&](Index at) CIRCLET_INLINED { sum = hn::Add(sum, access.load(x + at)); });
                    access.store(hn::Mul(sum, patch.share()), y + out);
                  });
}

void run_max_pool_gradient(const Pool& pool, Index images, const float* x, const float* dy, float* dx, Part part) {
  spread_gradient(pool, images, dx, part,
                  [=](auto patch, Index channel, Index out, auto access, auto give) CIRCLET_INLINED {
                    const Vector largest = largest_in(patch, channel, x, access);
                    Vector unclaimed = access.load(dy + out);
                    patch.for_each(channel, [&](Index at) CIRCLET_INLINED {
                      const Vector value = access.load(x + at);
                      const auto claims = hn::Or(hn::Eq(value, largest), hn::IsNaN(value));
                      give(hn::IfThenElseZero(claims, unclaimed), at);
                      unclaimed = hn::IfThenZeroElse(claims, unclaimed);
                    });
                  });
}

void run_average_pool_gradient(const Pool& pool, Index images, const float* dy, float* dx, Part part) {
  spread_gradient(pool, images, dx, part,
                  [=](auto patch, Index channel, Index out, auto access, auto give) CIRCLET_INLINED {
                    const Vector each = hn::Mul(access.load(dy + out), patch.share());
                    patch.for_each(channel, [&](Index at) CIRCLET_INLINED { give(each, at); });
                  });
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_max_pool);
HWY_EXPORT(run_average_pool);
HWY_EXPORT(run_max_pool_gradient);
HWY_EXPORT(run_average_pool_gradient);

void max_pool(const Pool& pool, Index images, const float* x, float* y, Part part) {
  HWY_DYNAMIC_DISPATCH(run_max_pool)(pool, images, x, y, part);
}

void average_pool(const Pool& pool, Index images, const float* x, float* y, Part part) {
  HWY_DYNAMIC_DISPATCH(run_average_pool)(pool, images, x, y, part);
}

void max_pool_gradient(const Pool& pool, Index images, const float* x, const float* dy, float* dx, Part part) {
  HWY_DYNAMIC_DISPATCH(run_max_pool_gradient)(pool, images, x, dy, dx, part);
}

void average_pool_gradient(const Pool& pool, Index images, const float* dy, float* dx, Part part) {
  HWY_DYNAMIC_DISPATCH(run_average_pool_gradient)(pool, images, dy, dx, part);
}

}  // namespace circlet::kernels
#endif
