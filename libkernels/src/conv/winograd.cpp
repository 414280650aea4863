#include "conv/winograd.h"

#include "conv/conv_layout.h"
#include "conv/sweep.h"
#include "conv/winograd_transforms.h"
#include "gemm/contraction.h"

namespace circlet::kernels::winograd {
namespace {

// Below these, the transforms cost about as much as they save.
constexpr Index least_channels = 16;
constexpr Index least_height = 6;
constexpr Index least_pixels = 128;  // for each part, which transforms the whole filter

constexpr Index band_columns = 32;  // of all strips in a band together: enough to repay the start of a contraction
constexpr Index most_scratch = Index{1} << 17;  // every band reads the whole filter, so it has to stay in the cache

// The scratch: for each of the six points, the transformed filter and a band of strips of x and of y.
struct Layout {
  Index strips_per_image;
  Index filter_row, x_row, y_row;  // floats. A row of x has its padding
  Index band_strips = 0;

  explicit Layout(const Conv& conv)
      : strips_per_image(steps_over(conv.window.out_h, outputs)),
        filter_row(taps * conv.in_channels * conv.out_channels),
        x_row((conv.window.out_w + taps - 1) * conv.in_channels),
        y_row(conv.window.out_w * conv.out_channels) {
    const Index room = std::min(conv.scratch_goal, most_scratch) / points - filter_row - 16;
    band_strips = std::min(room / (x_row + y_row), steps_over(band_columns, conv.window.out_w));
  }

  Index x_offset() const { return filter_row; }
  Index y_offset() const { return filter_row + band_strips * x_row; }
  Index gap() const { return y_offset() + band_strips * y_row + 16; }
};

bool suits(const Conv& conv) {
  return is_plain_3x3(conv) && std::min(conv.in_channels, conv.out_channels) >= least_channels &&
         conv.window.out_h >= least_height;
}

template <int Count>
Rows<Count> rows_from(const float* image, Index first, Index height, Index row_size) {
  Rows<Count> rows{};
  for (Index y = std::max<Index>(first, 0); y < std::min(first + Count, height); ++y) {
    rows[y - first] = image + y * row_size;
  }
  return rows;
}

// Strips are numbered through all the images.
struct Strips {
  const Conv& conv;
  float* scratch;
  Layout layout{conv};
  ConvLayout tensors{conv};

  float* filter(int point) const { return scratch + point * layout.gap(); }
  float* x(int point) const { return filter(point) + layout.x_offset(); }
  float* y(int point) const { return filter(point) + layout.y_offset(); }
  Index image(Index strip) const { return strip / layout.strips_per_image; }
  Index top(Index strip) const { return strip % layout.strips_per_image * outputs; }

  // The floats of a row of x that are not padding.
  Range inside() const {
    const Index begin = conv.window.pad_left * conv.in_channels;
    return {begin, std::min(layout.x_row, begin + tensors.in.row)};
  }

  void clear_padding() const {
    for (int point = 0; point < points; ++point) {
      for (Index strip = 0; strip < layout.band_strips; ++strip) {
        float* const row = x(point) + strip * layout.x_row;
        std::fill(row, row + inside().begin, 0.F);
        std::fill(row + inside().end, row + layout.x_row, 0.F);
      }
    }
  }

  void load_input(const float* input, Range band) const {
    const Window& w = conv.window;
    for (Index strip = band.begin; strip < band.end; ++strip) {
      const float* const source = input + image(strip) * tensors.in.image;
      transform_input(rows_from<points>(source, top(strip) - w.pad_top, w.in_h, tensors.in.row), inside().size(),
                      x(0) + (strip - band.begin) * layout.x_row + inside().begin, layout.gap());
    }
  }
};

}  // namespace

bool is_plain_3x3(const Conv& conv) {
  const Window& w = conv.window;
  const auto keeps_in_reach = [](Index pad) { return pad >= 0 && pad < taps; };
  // Larger sizes could not fit in scratch, and their products could overflow.
  constexpr Index most = Index{1} << 20;
  return conv.groups == 1 && w.kernel_h == taps && w.kernel_w == taps && w.stride_h == 1 && w.stride_w == 1 &&
         w.dilation_h == 1 && w.dilation_w == 1 && keeps_in_reach(w.pad_top) && keeps_in_reach(w.pad_left) &&
         std::max({conv.in_channels, conv.out_channels, w.out_w, w.out_h}) <= most;
}

Index scratch_size(const Conv& conv, Index images, int parts) {
  if (!suits(conv) || pixels_of(conv.window, images) / parts < least_pixels) return 0;
  const Layout layout(conv);
  return layout.band_strips > 0 ? points * layout.gap() : 0;
}

Conv backward(const Conv& conv) {
  Conv result = conv;
  Window& w = result.window;
  std::swap(result.in_channels, result.out_channels);
  std::swap(w.in_h, w.out_h);
  std::swap(w.in_w, w.out_w);
  w.pad_top = taps - 1 - w.pad_top;
  w.pad_left = taps - 1 - w.pad_left;
  return result;
}

void convolve(const Conv& conv, Index images, const float* x, const float* filter, Filter order, float* y,
              const Epilogue& epilogue, float* scratch, Part part) {
  const Strips strips{conv, scratch};
  const Layout& layout = strips.layout;
  const Window& w = conv.window;
  const Index in = conv.in_channels, out = conv.out_channels;
  const bool turned = order == Filter::Turned;
  auto filter_rows = rows_from<taps>(filter, 0, taps, layout.filter_row);
  if (turned) std::swap(filter_rows.front(), filter_rows.back());
  transform_filter(filter_rows, layout.filter_row, strips.filter(0), layout.gap());
  strips.clear_padding();

  const Range share = part.of(images * layout.strips_per_image);
  for (Index first = share.begin; first < share.end; first += layout.band_strips) {
    const Range band{first, std::min(share.end, first + layout.band_strips)};
    strips.load_input(x, band);
    for (int point = 0; point < points; ++point) {
      contract({.rows = {{{}, {band.size(), layout.x_row, layout.y_row}, {w.out_w, in, out}}},
                .depth = {{{}, {taps, in, turned ? -in * out : in * out}, {in, 1, out}}},
                .columns = out,
                .a = strips.x(point),
                .b = strips.filter(point) + (turned ? (taps - 1) * in * out : 0),
                .c = strips.y(point)});
    }
    for (Index strip = band.begin; strip < band.end; ++strip) {
      const Index offset = (strips.image(strip) * w.out_h + strips.top(strip)) * layout.y_row;
      untransform_output(strips.y(0) + (strip - first) * layout.y_row, layout.gap(), w.out_h - strips.top(strip),
                         w.out_w, out, y + offset, shifted(epilogue, offset, 0));
    }
  }
}

void filter_gradient(const Conv& conv, Index images, const float* x, const float* dy, float* dfilter, bool accumulate,
                     float* scratch) {
  const Strips strips{conv, scratch};
  const Layout& layout = strips.layout;
  const Window& w = conv.window;
  const Index in = conv.in_channels, out = conv.out_channels;
  strips.clear_padding();

  const Index count = images * layout.strips_per_image;
  for (Index first = 0; first < count; first += layout.band_strips) {
    const Range band{first, std::min(count, first + layout.band_strips)};
    strips.load_input(x, band);
    for (Index strip = band.begin; strip < band.end; ++strip) {
      const float* const source = dy + strips.image(strip) * strips.tensors.out.image;
      transform_output_gradient(rows_from<outputs>(source, strips.top(strip), w.out_h, layout.y_row), layout.y_row,
                                strips.y(0) + (strip - first) * layout.y_row, layout.gap());
    }
    for (int point = 0; point < points; ++point) {
      contract({.rows = single_axis({taps * in, 1, out}),
                .depth = {{{}, {band.size(), layout.x_row, layout.y_row}, {w.out_w, in, out}}},
                .columns = out,
                .a = strips.x(point),
                .b = strips.y(point),
                .c = strips.filter(point),
                .epilogue = {.addend = first > 0 ? strips.filter(point) : nullptr}});
    }
  }
  untransform_filter_gradient(strips.filter(0), layout.gap(), layout.filter_row, dfilter, accumulate);
}

}  // namespace circlet::kernels::winograd
