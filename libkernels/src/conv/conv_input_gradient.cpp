// The input gradient, gathered. Input pixels a stride apart are read by the same taps, so each phase of the stride is a
// small convolution of dy with those taps: nothing is scattered, and no zero is multiplied.
#include <numeric>

#include "conv/conv_layout.h"
#include "conv/sweep.h"
#include "conv/winograd_squares.h"
#include "gemm/contraction.h"

namespace circlet::kernels {
namespace {

// The input pixels first, first + stride, ... of one axis. Its sweep reads dy forward, and so the filter backward.
struct Phase {
  Sweep sweep;
  Index first = 0;
  Index last_tap = 0, tap_gap = 1;

  Index filter_tap(const Run& run) const { return last_tap - run.taps.begin * tap_gap; }
};

Phase phase_of(const Sweep& forward, Index first) {
  const Index stride = forward.step, dilation = forward.tap_step;
  const Index common = std::gcd(stride, dilation);
  Phase phase{.sweep = {.positions = {0, steps_over(forward.sources - first, stride)},
                        .tap_step = dilation / common,
                        .sources = forward.positions.end},
              .first = first,
              .tap_gap = stride / common};
  for (Index tap = forward.taps.end - 1; tap >= std::max<Index>(0, forward.taps.end - phase.tap_gap); --tap) {
    const Index distance = first - forward.origin - tap * dilation;
    if (distance % stride != 0) continue;
    phase.last_tap = tap;
    phase.sweep.taps = {0, tap / phase.tap_gap + 1};
    phase.sweep.origin = distance / stride;
    break;
  }
  return phase;
}

Gemm pointwise_product(const Conv& conv, Index images) {
  const Index in = conv.in_channels, out = conv.out_channels;
  return {.m = pixels_of(conv.window, images),
          .n = in,
          .k = out,
          .lda = out,
          .ldb = in,
          .ldc = in,
          .scratch_goal = conv.scratch_goal};
}

void gather_phase(const Conv& conv, Index images, const Phase& vertical, const Phase& horizontal, const float* dy,
                  const float* filter, float* dx, const Epilogue& epilogue, float* scratch, Part part) {
  const Window& w = conv.window;
  const ConvLayout layout(conv);
  const ImageLayout &in = layout.in, &out = layout.out;
  for_each_rectangle(vertical.sweep, horizontal.sweep, [&](const Run& down, const Run& across) {
    const Index corner = in.at(vertical.first + down.positions.begin * w.stride_h,
                               horizontal.first + across.positions.begin * w.stride_w);
    const float* const taps = filter + layout.filter.at(vertical.filter_tap(down), horizontal.filter_tap(across));
    for (Index group = 0; group < conv.groups; ++group) {
      const Index channel = group * layout.group_in;
      contract_directly(
          conv,
          {.rows = {{{images, out.image, in.image},
                     {down.positions.size(), out.row, w.stride_h * in.row},
                     {across.positions.size(), out.pixel, w.stride_w * in.pixel}}},
           .depth = {{{down.taps.size(), vertical.sweep.tap_step * out.row, -vertical.tap_gap * layout.filter.row},
                      {across.taps.size(), horizontal.sweep.tap_step * out.pixel,
                       -horizontal.tap_gap * layout.filter.pixel},
                      {layout.group_out, 1, layout.group_in}}},
           .columns = layout.group_in,
           .a = dy + out.at(down.source, across.source) + group * layout.group_out,
           .b = taps + channel * layout.group_out,
           .c = dx + corner + channel,
           .epilogue = shifted(epilogue, corner + channel, channel)},
          scratch, part);
    }
  });
}

}  // namespace

Index conv_input_gradient_scratch(const Conv& conv, Index images) {
  const Conv backward = winograd::backward(conv);
  return std::max({scratch_as(conv, pointwise_product(conv, images)), winograd::scratch_size(backward, images),
                   winograd::squares::scratch_size(backward, images)});
}

void conv_input_gradient(const Conv& conv, Index images, const float* dy, const float* swapped_filter, float* dx,
                         const Epilogue& epilogue, float* scratch, Part part) {
  if (const Gemm product = pointwise_product(conv, images); runs_as(conv, product)) {
    gemm(product, dy, swapped_filter, dx, epilogue, scratch, part);
    return;
  }
  const Conv backward = winograd::backward(conv);
  if (winograd::squares::scratch_size(backward, images) > 0) {
    winograd::squares::convolve(backward, images, dy, swapped_filter, winograd::Filter::Turned, dx, epilogue, scratch,
                                part);
    return;
  }
  if (winograd::scratch_size(backward, images, part.count) > 0) {
    winograd::convolve(backward, images, dy, swapped_filter, winograd::Filter::Turned, dx, epilogue, scratch, part);
    return;
  }
  const Window& w = conv.window;
  for (Index y = 0; y < std::min(w.stride_h, w.in_h); ++y) {
    const Phase vertical = phase_of(sweep_down(w), y);
    for (Index x = 0; x < std::min(w.stride_w, w.in_w); ++x) {
      gather_phase(conv, images, vertical, phase_of(sweep_across(w), x), dy, swapped_filter, dx, epilogue, scratch,
                   part);
    }
  }
}

}  // namespace circlet::kernels
