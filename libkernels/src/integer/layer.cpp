// Sizes an integer layer's memory, prepares its filter, and picks its kernel.
#include <cstring>

#include "integer/layouts.h"

namespace circlet::kernels {
namespace {

constexpr Index band_elements = 16384;  // of input, which then stays in the first-level cache
constexpr Index band_pixels = 80;       // at least, to pay for a sweep of the weights
constexpr Index whole_tiles = 40;       // pixels that make whole tiles on every target

Index whole_lines(Index bytes) { return groups_of(bytes, 64) * 64; }

Index block_bytes(const IntegerLayer& layer, Index step_elements) {
  if (layer.kind == IntegerLayer::Dense) return 0;
  if (layer.kind == IntegerLayer::Depthwise) return depthwise_steps(layer.window) * block_channels * 4;
  return WindowRuns(layer).steps(step_elements) * block_channels * step_elements;
}

// One output channel's weights, less their zero point.
class ChannelWeights {
 public:
  ChannelWeights(const IntegerLayer& layer, const std::uint8_t* weights, Index channel)
      : stride_(layer.kind == IntegerLayer::Depthwise ? layer.out_channels : 1),
        first_(weights + (layer.kind == IntegerLayer::Depthwise ? channel : channel * layer.depth())),
        flip_(layer.has_signed_weights ? 0x80 : 0),
        zero_(layer.weight_zero + flip_) {}

  int operator[](Index index) const { return (first_[index * stride_] ^ flip_) - zero_; }

 private:
  Index stride_;
  const std::uint8_t* first_;
  int flip_, zero_;
};

void place_depthwise(const Window& window, const ChannelWeights& weights, std::byte* lane) {
  for (Index row = 0; row < window.kernel_h; ++row) {
    for (Index column = 0; column < window.kernel_w; column += 2, lane += block_channels * 4) {
      const Index tap = row * window.kernel_w + column;
      const std::int16_t pair[] = {static_cast<std::int16_t>(weights[tap]),
                                   static_cast<std::int16_t>(column + 1 < window.kernel_w ? weights[tap + 1] : 0)};
      std::memcpy(lane, pair, sizeof pair);
    }
  }
}

void place_convolution(const IntegerLayer& layer, const ChannelWeights& weights, Index step_elements, std::byte* lane) {
  const WindowRuns runs(layer);
  const int offset = weight_offset(layer);
  for (Index run = 0; run < runs.count; ++run) {
    for (Index first = 0; first < runs.length; first += step_elements, lane += block_channels * step_elements) {
      for (Index i = 0; i < step_elements; ++i) {
        const int weight = first + i < runs.length ? weights[run * runs.length + first + i] : 0;
        lane[i] = static_cast<std::byte>(weight - offset);
      }
    }
  }
}

}  // namespace

ConvolutionBands::ConvolutionBands(const IntegerLayer& layer, Index image_count, Index scratch_goal)
    : window(layer.window), images(image_count) {
  Window& w = window;
  is_padded = w.pad_top > 0 || padded_width(w) > w.in_w || input_rows(w.out_h) > w.in_h;
  if (!is_padded && w.kernel_h * w.kernel_w == 1 && w.out_h == w.in_h && w.out_w == w.in_w) {
    const Index pixels = images * w.in_h * w.in_w;
    w = {.in_h = pixels, .out_h = pixels};
    images = 1;
  }
  row_elements = padded_width(w) * layer.in_channels;
  const Index offset_bytes = sizeof(Index);
  const Index bytes_a_row = 2 * std::min(w.stride_h, w.in_h) * row_elements + offset_bytes * w.out_w;
  rows =
      std::min(std::max(2 * band_elements / bytes_a_row, groups_of(band_pixels, w.out_w)), scratch_goal / bytes_a_row);
  if (w.out_w == 1 && rows > whole_tiles) rows -= rows % whole_tiles;
  rows = std::clamp<Index>(rows, 1, w.out_h);
  pixel_offsets = WindowRuns(layer).steps(2) * offset_bytes;
  input = whole_lines(pixel_offsets + rows * w.out_w * offset_bytes);
  bytes = input + 2 * input_rows(rows) * row_elements + slack_bytes;
}

DepthwiseRows::DepthwiseRows(const IntegerLayer& layer)
    : elements(padded_width(layer.window) * layer.in_channels),
      ring_rows(std::min(span_h(layer.window), layer.window.in_h)),
      pairs_bytes(whole_lines(4 * elements) + slack_bytes) {
  const Index next_tap = layer.window.kernel_w > 1 ? layer.window.dilation_w * layer.in_channels : 0;
  padded_row = whole_lines(depthwise_steps(layer.window) * Index{sizeof(void*)});
  ring = padded_row + whole_lines(elements + next_tap) + slack_bytes;
  bytes = ring + (ring_rows + 1) * pairs_bytes;
}

Index integer_filter_bytes(const IntegerLayer& layer) {
  const FilterLayout layout(layer);
  return layout.weights + layout.blocks * block_bytes(layer, 4);
}

void prepare_integer_filter(const IntegerLayer& layer, const StoredFilter& stored, std::byte* filter, Part part) {
  const FilterLayout layout(layer);
  const bool takes_bytes = multiplies_bytes(layer);
  const Index step_elements = takes_bytes ? 4 : 2, each_block = block_bytes(layer, step_elements);
  const auto input_zero = static_cast<std::uint32_t>(layer.input_zero - (takes_bytes ? multiplied_origin : 0));
  const auto [begin, end] = part.of(layout.blocks * block_channels, block_channels);
  for (Index lane = begin; lane < end; ++lane) {
    const Index channel = std::min(lane, layer.out_channels - 1);  // spare lanes repeat the last
    const ChannelWeights weights(layer, stored.weights, channel);
    std::uint32_t first_sum = 0;  // unsigned, since only the whole sum has to fit
    if (stored.bias != nullptr) std::memcpy(&first_sum, stored.bias + 4 * channel, 4);
    for (Index i = 0, depth = layer.depth(); i < depth; ++i) first_sum -= input_zero * weights[i];
    const float multiplier =
        stored.input_scale * stored.scales[stored.has_channel_scales ? channel : 0] / stored.output_scale;
    std::memcpy(filter + 4 * lane, &first_sum, 4);
    std::memcpy(filter + layout.multipliers + 4 * lane, &multiplier, 4);

    std::byte* block = filter + layout.weights + lane / block_channels * each_block;
    if (layer.kind == IntegerLayer::Depthwise) {
      place_depthwise(layer.window, weights, block + lane % block_channels * 4);
    } else if (layer.kind == IntegerLayer::Convolution) {
      place_convolution(layer, weights, step_elements, block + lane % block_channels * step_elements);
    }
  }
}

Index integer_layer_scratch(const IntegerLayer& layer, Index images, Index scratch_goal) {
  if (layer.kind == IntegerLayer::Convolution) return ConvolutionBands(layer, images, scratch_goal).bytes;
  return layer.kind == IntegerLayer::Depthwise ? DepthwiseRows(layer).bytes : 0;
}

void integer_layer(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  if (operands.images == 0) return;
  switch (layer.kind) {
    case IntegerLayer::Convolution: return integer_convolution(layer, operands, part);
    case IntegerLayer::Depthwise: return integer_depthwise(layer, operands, part);
    case IntegerLayer::Dense: return integer_dense(layer, operands, part);
  }
}

}  // namespace circlet::kernels
