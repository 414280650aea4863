// Where the integer layers keep their prepared filters and their copies of the input, and the kernel of each kind.
#pragma once

#include "kernels/integer.h"

namespace circlet::kernels {

// Filters are prepared in blocks of this many output channels, the lanes of the widest vector.
inline constexpr Index block_channels = 16;
// Behind a copy of the input, for a last vector to reach into.
inline constexpr Index slack_bytes = 64;

inline Index groups_of(Index count, Index size) { return (count + size - 1) / size; }

// What turns a weight into its distance from the zero point, once it has been made a signed byte.
inline int weight_offset(const IntegerLayer& layer) { return (layer.has_signed_weights ? 0 : 128) - layer.weight_zero; }

// A prepared filter has each channel's first sum as an int32, then its multiplier, and then the blocks of weights.
// The first sum is the bias, less what the input's zero point adds.
struct FilterLayout {
  explicit FilterLayout(const IntegerLayer& layer)
      : blocks(groups_of(layer.out_channels, block_channels)),
        multipliers(blocks * block_channels * 4),
        weights(2 * multipliers) {}

  Index blocks;
  Index multipliers, weights;  // in bytes from the start
};

// A window covers runs of neighbouring input elements. A convolution takes them in steps of 4 bytes or 2 halves, so a
// block of its filter is [runs, steps in a run, block_channels, elements in a step], and zeros fill a run's last step.
struct WindowRuns {
  explicit WindowRuns(const IntegerLayer& layer)
      : in_row(layer.window.dilation_w == 1 ? 1 : layer.window.kernel_w),
        count(layer.window.kernel_h * in_row),
        length(layer.depth() / count) {}

  Index steps(Index step_elements) const { return count * groups_of(length, step_elements); }

  Index in_row, count, length;
};

// A depthwise step takes two neighbouring taps of a row. A block of its filter is [steps, block_channels, 2] int16.
inline Index depthwise_steps(const Window& window) { return window.kernel_h * groups_of(window.kernel_w, 2); }

inline Index span_h(const Window& window) { return (window.kernel_h - 1) * window.dilation_h + 1; }
inline Index span_w(const Window& window) { return (window.kernel_w - 1) * window.dilation_w + 1; }
inline Index padded_width(const Window& window) {
  return std::max(window.pad_left + window.in_w, (window.out_w - 1) * window.stride_w + span_w(window));
}

// A convolution works on a band of output rows at a time. Its scratch has the offset of each step within a window, that
// of each pixel's window, and the band's input with its padding.
struct ConvolutionBands {
  ConvolutionBands(const IntegerLayer& layer, Index image_count, Index scratch_goal);

  Index input_rows(Index output_rows) const { return (output_rows - 1) * window.stride_h + span_h(window); }

  Window window;  // where each pixel is alone, all of them are the rows of one image
  Index images;
  Index row_elements = 0;  // with padding
  Index rows = 1;
  bool is_padded = false;
  Index pixel_offsets = 0, input = 0, bytes = 0;
};

// A depthwise layer's scratch has a pointer for each step, one input row with its padding, and rows of pairs: a ring of
// those that a window spans, and one of padding. A pair is an element and that of the next tap, as halves.
struct DepthwiseRows {
  explicit DepthwiseRows(const IntegerLayer& layer);

  Index elements, ring_rows;
  Index pairs_bytes;  // of a row
  Index padded_row = 0, ring = 0, bytes = 0;
};

// Whether the layer multiplies bytes, 4 at a step, on this CPU. Otherwise it widens them, and takes 2.
bool multiplies_bytes(const IntegerLayer& layer);
// Arm multiplies signed bytes by signed ones, so there they count from this one.
#if defined(__aarch64__)
inline constexpr int multiplied_origin = 128;
#else
inline constexpr int multiplied_origin = 0;
#endif

void integer_convolution(const IntegerLayer& layer, const IntegerOperands& operands, Part part);
void integer_depthwise(const IntegerLayer& layer, const IntegerOperands& operands, Part part);
void integer_dense(const IntegerLayer& layer, const IntegerOperands& operands, Part part);

}  // namespace circlet::kernels
