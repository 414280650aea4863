// Each link but the last has a buffer for the rows that the next one reads. Rows that two bands share move to the top
// of their buffer, so nothing is computed twice, except where two parts meet.
#include "kernels/conv_chain.h"

#include <array>
#include <cstring>

#include "gemm/contraction.h"
#include "kernels/depthwise.h"

namespace circlet::kernels {
namespace {

// Half of the smallest second-level cache in common use. The filters, the input and the output need the rest.
constexpr Index most_band_floats = Index{1} << 16;

using Links = std::span<const ChainLink>;
template <class T>
using PerLink = std::array<T, most_chain_links>;

Index input_row(const Conv& conv) { return conv.window.in_w * conv.in_channels; }
Index output_row(const Conv& conv) { return conv.window.out_w * conv.out_channels; }
Index rows_spanned(const Window& w, Index outputs) {
  return (outputs - 1) * w.stride_h + (w.kernel_h - 1) * w.dilation_h + 1;
}

Range rows_read(const Window& w, Range outputs) {
  if (outputs.size() <= 0) return {};
  const Index top = outputs.begin * w.stride_h - w.pad_top;
  return {std::max<Index>(top, 0), std::min(top + rows_spanned(w, outputs.size()), w.in_h)};
}

// The convolution that gives only these rows, from the rows that they read.
Conv band_of(Conv conv, Range outputs) {
  Window& w = conv.window;
  const Range inputs = rows_read(w, outputs);
  w.pad_top += inputs.begin - outputs.begin * w.stride_h;
  w.in_h = inputs.size();
  w.out_h = outputs.size();
  return conv;
}

// The scratch for bands of `rows` rows of the output: the buffers, and then what the links' own kernels need.
struct BandLayout {
  Index rows;
  PerLink<Index> heights{}, offsets{};
  Index buffer_floats = 0;

  BandLayout(Links links, Index band_rows) : rows(band_rows) {
    heights[links.size() - 1] = rows;
    for (std::size_t i = links.size() - 1; i > 0; --i) {
      const Conv& reader = links[i].conv;
      heights[i - 1] = std::min(reader.window.in_h, rows_spanned(reader.window, heights[i]));
      offsets[i - 1] = buffer_floats;
      const Index floats = heights[i - 1] * input_row(reader);
      buffer_floats += (floats + cache_line_floats - 1) / cache_line_floats * cache_line_floats;
    }
  }

  Index kernel_floats(Links links, Index goal) const {
    Index floats = 0;
    for (std::size_t i = 0; i < links.size(); ++i) {
      if (links[i].depthwise) continue;
      Conv tallest = band_of(links[i].conv, {0, heights[i]});
      tallest.scratch_goal = goal;
      floats = std::max(floats, conv_forward_scratch(tallest, 1));
    }
    return floats;
  }
};

BandLayout tallest_bands(Links links, Index goal) {
  Index low = 1;
  for (Index high = links.back().conv.window.out_h; low < high;) {
    const Index middle = (low + high + 1) / 2;
    BandLayout(links, middle).buffer_floats <= std::min(goal, most_band_floats) ? low = middle : high = middle - 1;
  }
  return {links, low};
}

// Takes one image down the chain.
class BandWalk {
 public:
  BandWalk(Links links, const BandLayout& layout, Index kernel_floats, float* scratch)
      : links_(links), layout_(layout), kernel_floats_(kernel_floats), scratch_(scratch) {}

  // Bands must come from the top down.
  void give(Index image, Range band, const float* x, float* y) {
    const Conv& last = links_.back().conv;
    const Index offset = (image * last.window.out_h + band.begin) * output_row(last);
    const Conv& first = links_.front().conv;
    image_ = x + image * first.window.in_h * input_row(first);
    compute(links_.size() - 1, band, y + offset, shifted(links_.back().epilogue, offset, 0));
  }

 private:
  void compute(std::size_t index, Range rows, float* to, const Epilogue& epilogue) {
    const ChainLink& link = links_[index];
    const Range read = rows_read(link.conv.window, rows);
    const float* from = index == 0 ? image_ + read.begin * input_row(link.conv) : hold(index - 1, read);
    Conv conv = band_of(link.conv, rows);
    conv.scratch_goal = kernel_floats_;
    if (link.depthwise) {
      depthwise_forward({conv.window, conv.in_channels}, 1, from, link.filter, to, epilogue);
    } else {
      conv_forward(conv, 1, from, link.filter, to, epilogue, scratch_ + layout_.buffer_floats);
    }
  }

  // Makes the link's buffer start with these rows of its output.
  const float* hold(std::size_t index, Range rows) {
    float* buffer = scratch_ + layout_.offsets[index];
    const Index row = output_row(links_[index].conv);
    const Range before = held_[index];
    const Index kept = std::max<Index>(before.end - rows.begin, 0);
    if (kept > 0) std::memmove(buffer, buffer + (rows.begin - before.begin) * row, kept * row * sizeof(float));
    if (kept < rows.size()) compute(index, {rows.begin + kept, rows.end}, buffer + kept * row, links_[index].epilogue);
    held_[index] = rows;
    return buffer;
  }

  Links links_;
  const BandLayout& layout_;
  Index kernel_floats_;
  float* scratch_;
  const float* image_ = nullptr;
  PerLink<Range> held_{};
};

}  // namespace

Index conv_chain_scratch(Links links, Index goal) {
  const BandLayout layout = tallest_bands(links, goal);
  return layout.buffer_floats + layout.kernel_floats(links, goal);
}

void conv_chain(Links links, Index images, const float* x, float* y, float* scratch, Index goal, Part part) {
  const BandLayout layout = tallest_bands(links, goal);
  const Index kernel_floats = layout.kernel_floats(links, goal), height = links.back().conv.window.out_h;
  const Range own = part.of(images * height);
  for (Index row = own.begin; row < own.end;) {
    const Index image = row / height, first = row % height, rows = std::min(height - first, own.end - row);
    const int bands = static_cast<int>((rows + layout.rows - 1) / layout.rows);
    BandWalk walk(links, layout, kernel_floats, scratch);
    for (int index = 0; index < bands; ++index) {
      const Range band = Part{index, bands}.of(rows);
      walk.give(image, {first + band.begin, first + band.end}, x, y);
    }
    row += rows;
  }
}

}  // namespace circlet::kernels
