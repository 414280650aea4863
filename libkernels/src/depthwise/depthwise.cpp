// Picks the depthwise kernel for a shape.
#include "kernels/depthwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "depthwise/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "depthwise/depthwise_general-inl.h"
#include "depthwise/depthwise_rows-inl.h"
#include "depthwise/depthwise_strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

bool is_square(const Window& w, Index side, Index stride) {
  return w.kernel_h == side && w.kernel_w == side && w.stride_h == stride && w.stride_w == stride &&
         w.dilation_h == 1 && w.dilation_w == 1 && within(w.pad_top, side) && within(w.pad_left, side);
}

// Calls body.operator()<K, Stride>() if the window is one that the sliding kernels are compiled for.
template <class Body>
bool slide(const Window& w, Body body) {
  const auto attempt = [&]<int K, int Stride>() {
    if (!is_square(w, K, Stride)) return false;
    body.template operator()<K, Stride>();
    return true;
  };
  return attempt.template operator()<3, 1>() || attempt.template operator()<3, 2>() ||
         attempt.template operator()<5, 1>() || attempt.template operator()<5, 2>();
}

// Wider filters have enough products to hide their memory and their epilogue, so only these get further variants.
template <int K>
constexpr bool has_variants = K == 3 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

template <int K, int Stride>
void slide_forward(const Depthwise& shape, Index images, const float* x, Filter filter, float* y,
                   const Epilogue& epilogue, Part part) {
  if constexpr (Stride == 1 && has_masked_loads) {
    if (suits_strips(shape)) return forward_by_strips<K>(shape, images, x, filter, y, epilogue, part);
  }
  auto kernel = forward_by_rows<K, Stride, false>;
  if (epilogue.addend == nullptr && epilogue.gate == nullptr)
    kernel = forward_by_rows<K, Stride, false, has_variants<K>>;
  if (is_streamed(shape, images)) kernel = forward_by_rows<K, Stride, has_variants<K>>;
  kernel(shape, images, x, filter, y, epilogue, part);
}

// At stride 1, the input gradient is the forward pass of this shape with the filter flipped.
Depthwise reversed(Depthwise shape) {
  Window& w = shape.window;
  std::swap(w.in_h, w.out_h);
  std::swap(w.in_w, w.out_w);
  w.pad_top = w.kernel_h - 1 - w.pad_top;
  w.pad_left = w.kernel_w - 1 - w.pad_left;
  return shape;
}

void run_forward(const Depthwise& shape, Index images, const float* x, const float* filter, float* y,
                 const Epilogue& epilogue, Part part) {
  const bool done = slide(shape.window, [&]<int K, int Stride>() {
    slide_forward<K, Stride>(shape, images, x, {filter, shape.channels}, y, epilogue, part);
  });
  if (!done) filter_by_pixels<Side::Output>(shape, images, x, filter, y, epilogue, part);
}

void run_input_gradient(const Depthwise& shape, Index images, const float* dy, const float* filter, float* dx,
                        const Epilogue& epilogue, Part part) {
  const bool done = slide(shape.window, [&]<int K, int Stride>() {
    if constexpr (Stride == 1) {
      const Filter flipped{filter + (K * K - 1) * shape.channels, -shape.channels};
      slide_forward<K, 1>(reversed(shape), images, dy, flipped, dx, epilogue, part);
    } else {
      const auto kernel = is_streamed(shape, images) ? strided_input_gradient_by_rows<K, has_variants<K>>
                                                     : strided_input_gradient_by_rows<K, false>;
      kernel(shape, images, dy, filter, dx, epilogue, part);
    }
  });
  if (!done) filter_by_pixels<Side::Input>(shape, images, dy, filter, dx, epilogue, part);
}

void run_filter_gradient(const Depthwise& shape, Index images, const float* x, const float* dy, float* dfilter,
                         bool accumulate, Part part) {
  const Range own = part.of(shape.channels, lanes);
  if (own.size() == 0) return;
  for (Index tap = 0; !accumulate && tap < shape.window.kernel_h * shape.window.kernel_w; ++tap) {
    std::fill_n(dfilter + tap * shape.channels + own.begin, own.size(), 0.0F);
  }
  const bool done = slide(shape.window, [&]<int K, int Stride>() {
    if constexpr (Stride == 1 && has_masked_loads) {
      if (suits_strips(shape)) return filter_gradient_by_strips<K>(shape, images, x, dy, dfilter);
    }
    const bool streams = part.count == 1 && is_streamed(shape, images);  // parts read only their own channels
    const auto kernel =
        streams ? filter_gradient_by_rows<K, Stride, has_variants<K>> : filter_gradient_by_rows<K, Stride, false>;
    kernel(shape, images, x, dy, dfilter, own);
  });
  if (!done) filter_gradient_by_pixels(shape, images, x, dy, dfilter, own);
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_forward);
HWY_EXPORT(run_input_gradient);
HWY_EXPORT(run_filter_gradient);

void depthwise_forward(const Depthwise& shape, Index images, const float* x, const float* filter, float* y,
                       const Epilogue& epilogue, Part part) {
  HWY_DYNAMIC_DISPATCH(run_forward)(shape, images, x, filter, y, epilogue, part);
}

void depthwise_input_gradient(const Depthwise& shape, Index images, const float* dy, const float* filter, float* dx,
                              const Epilogue& epilogue, Part part) {
  HWY_DYNAMIC_DISPATCH(run_input_gradient)(shape, images, dy, filter, dx, epilogue, part);
}

void depthwise_filter_gradient(const Depthwise& shape, Index images, const float* x, const float* dy, float* dfilter,
                               bool accumulate, Part part) {
  HWY_DYNAMIC_DISPATCH(run_filter_gradient)(shape, images, x, dy, dfilter, accumulate, part);
}

}  // namespace circlet::kernels
#endif
