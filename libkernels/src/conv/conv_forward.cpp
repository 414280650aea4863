// The forward pass, directly: rows are output pixels, depth is taps and input channels, columns are output channels.
#include "conv/conv_layout.h"
#include "conv/sweep.h"
#include "conv/winograd_squares.h"
#include "gemm/contraction.h"

namespace circlet::kernels {
namespace {

Gemm pointwise_product(const Conv& conv, Index images) {
  const Index in = conv.in_channels, out = conv.out_channels;
  return {.m = pixels_of(conv.window, images),
          .n = out,
          .k = in,
          .lda = in,
          .ldb = out,
          .ldc = out,
          .scratch_goal = conv.scratch_goal};
}

}  // namespace

Index conv_forward_scratch(const Conv& conv, Index images) {
  return std::max({scratch_as(conv, pointwise_product(conv, images)), winograd::scratch_size(conv, images),
                   winograd::squares::scratch_size(conv, images)});
}

void conv_forward(const Conv& conv, Index images, const float* x, const float* filter, float* y,
                  const Epilogue& epilogue, float* scratch, Part part) {
  if (const Gemm product = pointwise_product(conv, images); runs_as(conv, product)) {
    gemm(product, x, filter, y, epilogue, scratch, part);
    return;
  }
  if (winograd::squares::scratch_size(conv, images) > 0) {
    winograd::squares::convolve(conv, images, x, filter, winograd::Filter::AsStored, y, epilogue, scratch, part);
    return;
  }
  if (winograd::scratch_size(conv, images, part.count) > 0) {
    winograd::convolve(conv, images, x, filter, winograd::Filter::AsStored, y, epilogue, scratch, part);
    return;
  }
  const Window& w = conv.window;
  const ConvLayout layout(conv);
  const ImageLayout &in = layout.in, &out = layout.out;
  for_each_rectangle(sweep_down(w), sweep_across(w), [&](const Run& down, const Run& across) {
    for (Index group = 0; group < conv.groups; ++group) {
      const Index channel = group * layout.group_out;
      const Index offset = out.at(down.positions.begin, across.positions.begin) + channel;
      contract_directly(conv,
                        {.rows = {{{images, in.image, out.image},
                                   {down.positions.size(), w.stride_h * in.row, out.row},
                                   {across.positions.size(), w.stride_w * in.pixel, out.pixel}}},
                         .depth = {{{down.taps.size(), w.dilation_h * in.row, layout.filter.row},
                                    {across.taps.size(), w.dilation_w * in.pixel, layout.filter.pixel},
                                    {layout.group_in, 1, conv.out_channels}}},
                         .columns = layout.group_out,
                         .a = x + in.at(down.source, across.source) + group * layout.group_in,
                         .b = filter + layout.filter.at(down.taps.begin, across.taps.begin) + channel,
                         .c = y + offset,
                         .epilogue = shifted(epilogue, offset, channel)},
                        scratch, part);
    }
  });
}

}  // namespace circlet::kernels
