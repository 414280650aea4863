// The filter gradient, directly: rows are taps and input channels, depth is pixels, columns are output channels.
#include "conv/conv_layout.h"
#include "conv/sweep.h"
#include "conv/winograd_squares.h"
#include "gemm/contraction.h"

namespace circlet::kernels {
namespace {

// Floats of x and dy in a band. Every tile reads them again, so they must stay in the cache; but every band sweeps the
// filter, so a large filter takes larger bands.
constexpr Index least_band_floats = 1 << 15, most_band_floats = 1 << 18;
constexpr Index few_channels = 8;  // fewer do not fill a tile

Gemm pointwise_product(const Conv& conv, Index images) {
  const Index in = conv.in_channels, out = conv.out_channels;
  return {.m = in,
          .n = out,
          .k = pixels_of(conv.window, images),
          .transpose_a = true,
          .lda = in,
          .ldb = out,
          .ldc = out,
          .scratch_goal = conv.scratch_goal};
}

// Some output rows of some images.
struct Band {
  const Conv& conv;
  const ConvLayout& layout;
  Index images;
  Sweep vertical;
  const float* x;
  const float* dy;
  float* dfilter;
  float* scratch;

  // Sums a rectangle of output pixels into a rectangle of taps.
  void sum(const Run& down, const Run& across, bool accumulate, Part part) const {
    const Window& w = conv.window;
    const ImageLayout &in = layout.in, &out = layout.out;
    for (Index group = 0; group < conv.groups; ++group) {
      const Index channel = group * layout.group_out;
      float* const taps = dfilter + layout.filter.at(down.taps.begin, across.taps.begin) + channel;
      contract_directly(conv,
                        {.rows = {{{down.taps.size(), w.dilation_h * in.row, layout.filter.row},
                                   {across.taps.size(), w.dilation_w * in.pixel, layout.filter.pixel},
                                   {layout.group_in, 1, conv.out_channels}}},
                         .depth = {{{images, in.image, out.image},
                                    {down.positions.size(), w.stride_h * in.row, out.row},
                                    {across.positions.size(), w.stride_w * in.pixel, out.pixel}}},
                         .columns = layout.group_out,
                         .a = x + in.at(down.source, across.source) + group * layout.group_in,
                         .b = dy + out.at(down.positions.begin, across.positions.begin) + channel,
                         .c = taps,
                         .epilogue = {.addend = accumulate ? taps : nullptr}},
                        scratch, part);
    }
  }

  // Each tap takes all its pixels at once, so the gradient is written once. Bands cut the taps differently, so a part
  // owns the same share of each single tap.
  void sum_by_taps(bool accumulate, Part part) const {
    Sweep down = vertical.swapped(), across = sweep_across(conv.window).swapped();
    const auto as_pixels = [](const Run& run) { return Run{run.taps, run.positions, run.source}; };
    for (Index y = 0; y < conv.window.kernel_h; ++y) {
      down.positions = {y, y + 1};
      const Run rows = as_pixels(run_from(down, y));
      for (Index tap = 0; tap < conv.window.kernel_w; ++tap) {
        across.positions = {tap, tap + 1};
        sum(rows, as_pixels(run_from(across, tap)), accumulate, part);
      }
    }
  }

  // Each pixel takes all its taps at once, so that they fill a tile together. A part owns rows of the filter.
  void sum_by_pixels(bool accumulate, Part part) const {
    Sweep down = vertical;
    down.taps = part.of(conv.window.kernel_h);
    if (!accumulate)
      std::fill_n(dfilter + down.taps.begin * layout.filter.row, down.taps.size() * layout.filter.row, 0.F);
    for_each_rectangle(down, sweep_across(conv.window),
                       [&](const Run& rows, const Run& columns) { sum(rows, columns, true, {}); });
  }
};

}  // namespace

Index conv_filter_gradient_scratch(const Conv& conv, Index images) {
  return std::max({scratch_as(conv, pointwise_product(conv, images)), winograd::scratch_size(conv, images),
                   winograd::squares::scratch_size(conv, images)});
}

void conv_filter_gradient(const Conv& conv, Index images, const float* x, const float* dy, float* dfilter,
                          bool accumulate, float* scratch, Part part) {
  const Gemm product = pointwise_product(conv, images);
  if (runs_as(conv, product)) {
    gemm(product, x, dy, dfilter, {.addend = accumulate ? dfilter : nullptr}, scratch, part);
    return;
  }
  // Each part transforms all of x, and needs some output channels to repay that.
  if (conv.out_channels >= cache_line_floats * part.count && winograd::squares::scratch_size(conv, images) > 0) {
    winograd::squares::filter_gradient(conv, images, x, dy, dfilter, accumulate, scratch, part);
    return;
  }
  if (part.count == 1 && winograd::scratch_size(conv, images) > 0) {
    winograd::filter_gradient(conv, images, x, dy, dfilter, accumulate, scratch);
    return;
  }
  const Window& w = conv.window;
  const ConvLayout layout(conv);
  if (product.k == 0) {
    const Range share = part.of(layout.filter.image);
    if (!accumulate) std::fill_n(dfilter + share.begin, share.size(), 0.F);
    return;
  }
  const Index band_floats = std::clamp(layout.filter.image, least_band_floats, most_band_floats);
  const Index band_rows = std::max<Index>(1, band_floats / (1 + layout.out.row + w.stride_h * layout.in.row));
  const Index band_images = std::max<Index>(1, band_rows / w.out_h);
  const int bands = steps_over(w.out_h, band_rows);
  for (Index image = 0; image < images; image += band_images) {
    Band band{.conv = conv,
              .layout = layout,
              .images = std::min(band_images, images - image),
              .vertical = sweep_down(w),
              .x = x + image * layout.in.image,
              .dy = dy + image * layout.out.image,
              .dfilter = dfilter,
              .scratch = scratch};
    for (int index = 0; index < bands; ++index, accumulate = true) {
      band.vertical.positions = Part{index, bands}.of(w.out_h);
      if (layout.group_in < few_channels) {
        band.sum_by_pixels(accumulate, part);
      } else {
        band.sum_by_taps(accumulate, part);
      }
    }
  }
}

}  // namespace circlet::kernels
