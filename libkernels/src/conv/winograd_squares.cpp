#include "conv/winograd_squares.h"

#include "conv/conv_layout.h"
#include "conv/sweep.h"
#include "conv/winograd_square_transforms.h"
#include "gemm/contraction.h"

namespace circlet::kernels::winograd::squares {
namespace {

// Below these, the transforms cost about as much as they save.
constexpr Index least_channels = 32;
constexpr Index least_squares = 4;

// A filter of up to this many pairs of channels stays transformed for the whole call, so that bands of squares can be
// short and stay in the cache. A larger one is transformed for each band, and bands are long to repay that.
constexpr Index most_kept_pairs = Index{128} * 128;
constexpr Index short_band = 32, long_band = 64;
// Input channels in a block of the filter.
constexpr Index kept_depth = 128, passing_depth = 32;

Index squares_in(const Conv& conv, Index images) {
  const Window& w = conv.window;
  return pixels_of({.out_h = steps_over(w.out_h, outputs), .out_w = steps_over(w.out_w, outputs)}, images);
}

bool suits(const Conv& conv) {
  if (!is_plain_3x3(conv)) return false;
  const Index in = conv.in_channels, out = conv.out_channels;
  // Squares overhang a small image, on which a direct convolution also skips much padding.
  const Index direct_products = (taps * conv.window.out_h - 2) * (taps * conv.window.out_w - 2);
  return std::min(in, out) >= least_channels && in % cache_line_floats == 0 && out % cache_line_floats == 0 &&
         4 * direct_products >= 7 * squares_in(conv, square_points);
}

// The scratch: blocks of the transformed filter, a band of x in slices of its channels, and a panel of that band of y.
// A line after each point's matrix keeps the points in different cache sets.
struct Layout {
  Index in, out;
  bool keeps_filter;
  Index depth, slices;  // of the input channels
  Index band = 0;       // the most squares

  Layout(const Conv& conv, bool keeps)
      : in(conv.in_channels),
        out(conv.out_channels),
        keeps_filter(keeps),
        depth(std::min(in, keeps ? kept_depth : passing_depth)),
        slices(steps_over(in, depth)) {
    const Index room = (conv.scratch_goal - size(0)) / (size(1) - size(0));
    band = std::min(room, keeps ? short_band : long_band);
  }

  static Index matrices(Index rows, Index columns) { return square_points * (rows * columns + cache_line_floats); }

  Index filter_floats() const {
    if (!keeps_filter) return matrices(depth, panel_columns);
    constexpr Index half = panel_columns / 2;  // panels may be either width
    return slices * std::max(steps_over(out, panel_columns) * matrices(depth, std::min(out, panel_columns)),
                             steps_over(out, half) * matrices(depth, half));
  }

  Index size(Index squares) const {
    return filter_floats() + slices * matrices(squares, depth) + matrices(squares, std::min(out, panel_columns));
  }
};

Layout layout_of(const Conv& conv) {
  const Layout kept(conv, true);
  const bool keeps = conv.in_channels * conv.out_channels <= most_kept_pairs && kept.band >= short_band / 2;
  return keeps ? kept : Layout(conv, false);
}

// One part's work: some squares, for some output channels. A block is a slice of the input channels for a panel of
// those.
class Blocks {
 public:
  Blocks(const Conv& conv, Range squares, Range columns, float* scratch)
      : window_(conv.window),
        layout_(layout_of(conv)),
        squares_(squares),
        columns_(columns),
        // Narrow vectors come with small caches.
        width_(std::min(layout_.out, tile_columns() < panel_columns ? panel_columns / 2 : panel_columns)),
        bands_(columns.size() == 0 ? 0 : steps_over(squares.size(), layout_.band)),
        height_(std::min(squares.size(), layout_.band)),
        scratch_(scratch) {}

  Index bands() const { return bands_; }
  Index panels() const { return steps_over(columns_.size(), width_); }
  Index slices() const { return layout_.slices; }
  bool keeps_filter() const { return layout_.keeps_filter && bands_ > 1; }

  Squares band(Index index) const {
    const Index count = squares_.size();
    return {window_, {squares_.begin + count * index / bands_, squares_.begin + count * (index + 1) / bands_}};
  }
  Range outputs_of(Index panel) const {
    return {columns_.begin + panel * width_, std::min(columns_.end, columns_.begin + (panel + 1) * width_)};
  }
  Range inputs_of(Index slice) const {
    return {slice * layout_.depth, std::min(layout_.in, (slice + 1) * layout_.depth)};
  }
  // Where a block starts in a tap of the filter.
  Index offset_of(Index panel, Index slice) const {
    return inputs_of(slice).begin * layout_.out + outputs_of(panel).begin;
  }

  Matrices filter(Index panel, Index slice) const {
    const Index block = keeps_filter() ? panel * slices() + slice : 0;
    return matrices(block * Layout::matrices(layout_.depth, width_), layout_.depth, outputs_of(panel).size(), width_);
  }
  Matrices x(Index slice) const { return matrices(x_offset(slice), height_, inputs_of(slice).size(), layout_.depth); }
  Matrices y(Index panel) const { return matrices(x_offset(slices()), height_, outputs_of(panel).size(), width_); }

  void load_input(const Squares& squares, const float* input) const {
    for (Index slice = 0; slice < slices(); ++slice) {
      transform_input(squares, input + inputs_of(slice).begin, layout_.in, x(slice));
    }
  }

  // A point's share of a block's taps: four points fetch each of the nine.
  Upcoming taps_for(int point, const float* filter, Index panel, Index slice) const {
    constexpr int shares = square_points / (taps * taps);
    const Index rows = inputs_of(slice).size() / shares;
    return {filter + offset_of(panel, slice) + (point / shares * layout_.in + point % shares * rows) * layout_.out,
            rows, layout_.out, outputs_of(panel).size()};
  }

  // A point's share of the image rows that a band covers. Only short bands leave the cache room for them.
  Upcoming input_for(int point, const float* input, Index index) const {
    return rows_for(point, input, window_.in_h, window_.in_w * layout_.in, index);
  }
  Upcoming output_for(int point, const float* output, Index index) const {
    return rows_for(point, output, window_.out_h, window_.out_w * layout_.out, index);
  }

 private:
  Upcoming rows_for(int point, const float* images, Index height, Index row_floats, Index index) const {
    const Index down = steps_over(window_.out_h, outputs), across = steps_over(window_.out_w, outputs);
    if (!keeps_filter() || index == bands_ || across > height_) return {};
    const auto start_of = [&](Index strip) {
      return (strip / down * height + std::min(height, strip % down * outputs)) * row_floats;
    };
    const Range numbers = band(index).numbers;
    const Index begin = start_of(numbers.begin / across), end = start_of(steps_over(numbers.end, across));
    const Range share = Part{point, square_points}.of(end - begin, cache_line_floats);
    return {images + begin + share.begin, 1, 0, share.size()};
  }

  Index x_offset(Index slice) const {
    return layout_.filter_floats() + slice * Layout::matrices(height_, layout_.depth);
  }
  Matrices matrices(Index offset, Index rows, Index columns, Index stride) const {
    return {scratch_ + offset, columns, stride, Layout::matrices(rows, stride) / square_points};
  }

  Window window_;
  Layout layout_;
  Range squares_, columns_;
  Index width_, bands_, height_;
  float* scratch_;
};

}  // namespace

Index scratch_size(const Conv& conv, Index images) {
  if (!suits(conv)) return 0;
  const Layout layout = layout_of(conv);
  const Index band = std::min(layout.band, squares_in(conv, images));
  return band >= least_squares ? layout.size(band) : 0;
}

double work(const Conv& conv, Index images) {
  // For each point, as measured with kernel_bench: transforming a channel of a square, and a pair of a filter's
  // channels.
  constexpr double per_channel = 16, per_pair = 8;
  const Layout layout = layout_of(conv);
  const Index count = squares_in(conv, images);
  const auto in = static_cast<double>(layout.in), out = static_cast<double>(layout.out);
  const auto filters = static_cast<double>(layout.keeps_filter ? 1 : (count - 1) / layout.band + 1);
  return square_points *
         (static_cast<double>(count) * (in * out + per_channel * (in + out)) + filters * per_pair * in * out);
}

void convolve(const Conv& conv, Index images, const float* x, const float* filter, Filter order, float* y,
              const Epilogue& epilogue, float* scratch, Part part) {
  const Index in = conv.in_channels, out = conv.out_channels;
  const Block share = block_of(part, squares_in(conv, images), out);
  const Blocks blocks(conv, share.rows, share.columns, scratch);
  const bool turned = order == Filter::Turned;
  const float* const first_tap = filter + (turned ? (taps * taps - 1) * in * out : 0);
  const float* const epilogue_reads = epilogue.gate ? epilogue.gate : epilogue.addend ? epilogue.addend : y;
  for (Index band = 0; band < blocks.bands(); ++band) {
    const Squares squares = blocks.band(band);
    const bool transforms = band == 0 || !blocks.keeps_filter();
    blocks.load_input(squares, x);
    for (Index panel = 0; panel < blocks.panels(); ++panel) {
      const Matrices sums = blocks.y(panel);
      for (Index slice = 0; slice < blocks.slices(); ++slice) {
        const Matrices left = blocks.x(slice), right = blocks.filter(panel, slice);
        if (transforms) {
          transform_filter({left.columns, out, turned ? -in * out : in * out},
                           first_tap + blocks.offset_of(panel, slice), right);
        }
        const Index next_slice = (slice + 1) % blocks.slices(), next_panel = next_slice == 0 ? panel + 1 : panel;
        const bool fetches = transforms && next_panel < blocks.panels();
        for (int point = 0; point < square_points; ++point) {
          std::array<Upcoming, 2> upcoming;
          if (panel + slice == 0) upcoming[0] = blocks.output_for(point, epilogue_reads, band);
          if (fetches) upcoming[1] = blocks.taps_for(point, filter, next_panel, next_slice);
          if (next_panel == blocks.panels()) upcoming[1] = blocks.input_for(point, x, band + 1);
          contract({.rows = single_axis({squares.numbers.size(), left.stride, sums.stride}),
                    .depth = single_axis({left.columns, 1, right.stride}),
                    .columns = sums.columns,
                    .a = left.at(point),
                    .b = right.at(point),
                    .c = sums.at(point),
                    .epilogue = {.addend = slice > 0 ? sums.at(point) : nullptr},
                    .upcoming = upcoming});
        }
      }
      const Index channel = blocks.outputs_of(panel).begin;
      untransform_output(squares, sums, y + channel, out, shifted(epilogue, channel, channel));
    }
  }
}

void filter_gradient(const Conv& conv, Index images, const float* x, const float* dy, float* dfilter, bool accumulate,
                     float* scratch, Part part) {
  const Index in = conv.in_channels, out = conv.out_channels;
  const Blocks blocks(conv, {0, squares_in(conv, images)}, part.of(out, cache_line_floats), scratch);
  for (Index band = 0; band < blocks.bands(); ++band) {
    const Squares squares = blocks.band(band);
    const bool continues = blocks.keeps_filter() && band > 0;
    const bool finishes = !blocks.keeps_filter() || band + 1 == blocks.bands();
    blocks.load_input(squares, x);
    for (Index panel = 0; panel < blocks.panels(); ++panel) {
      const Matrices right = blocks.y(panel);
      transform_output_gradient(squares, dy + blocks.outputs_of(panel).begin, out, right);
      for (Index slice = 0; slice < blocks.slices(); ++slice) {
        const Matrices left = blocks.x(slice), sums = blocks.filter(panel, slice);
        const bool is_last = panel + 1 == blocks.panels() && slice + 1 == blocks.slices();
        for (int point = 0; point < square_points; ++point) {
          std::array<Upcoming, 2> upcoming;
          if (is_last) upcoming = {blocks.input_for(point, x, band + 1), blocks.output_for(point, dy, band + 1)};
          if (finishes) upcoming[0] = blocks.taps_for(point, dfilter, panel, slice);
          contract({.rows = single_axis({left.columns, 1, sums.stride}),
                    .depth = single_axis({squares.numbers.size(), left.stride, right.stride}),
                    .columns = sums.columns,
                    .a = left.at(point),
                    .b = right.at(point),
                    .c = sums.at(point),
                    .epilogue = {.addend = continues ? sums.at(point) : nullptr},
                    .upcoming = upcoming});
        }
        if (!finishes) continue;
        untransform_filter_gradient({left.columns, out, in * out}, sums, dfilter + blocks.offset_of(panel, slice),
                                    accumulate);
      }
    }
    accumulate = accumulate || finishes;
  }
}

}  // namespace circlet::kernels::winograd::squares
