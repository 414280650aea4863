// A depthwise convolution on codes. Each input row is widened once, into lanes that hold an element and the next tap's,
// so that one multiplication of halves takes two taps.
#include "integer/layouts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "integer/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "integer/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

constexpr int steps_of_3x3 = 6;

// One row of the output. With a number of `Steps`, their weights stay in registers; 0 takes any.
template <Products Kind, int Steps>
void multiply_row(const IntegerLayer& layer, const std::byte* filter, const std::uint8_t* const* taps,
                  std::uint8_t* y) {
  constexpr Index step_bytes = 4 * block_channels;
  const FilterLayout layout(layer);
  const Index steps = depthwise_steps(layer.window), channels = layer.out_channels, width = layer.window.out_w;
  const Index pixel_bytes = 4 * layer.window.stride_w * channels;
  const Requantizer requantize(layer.result);
  const std::uint8_t* held_taps[Steps + 1];
  CIRCLET_UNROLLED for (int step = 0; step < Steps; ++step) held_taps[step] = taps[step];

  for (Index channel = 0; channel < channels; channel += sum_lanes) {
    const std::byte* weights =
        filter + layout.weights + channel / block_channels * steps * step_bytes + channel % block_channels * 4;
    const auto first_sums = load_as<Sums>(filter + 4 * channel);
    const auto multipliers = load_as<Reals>(filter + layout.multipliers + 4 * channel);
    Sums held[Steps + 1];
    CIRCLET_UNROLLED for (int step = 0; step < Steps; ++step) held[step] = load_as<Sums>(weights + step * step_bytes);
    for (Index column = 0, at = 4 * channel; column < width; ++column, at += pixel_bytes) {
      Sums sums = first_sums;
      CIRCLET_UNROLLED for (int step = 0; step < Steps; ++step) {
        sums = add_products<Kind>(sums, load_as<Sums>(held_taps[step] + at), held[step]);
      }
      for (Index step = 0; Steps == 0 && step < steps; ++step) {
        sums = add_products<Kind>(sums, load_as<Sums>(taps[step] + at), load_as<Sums>(weights + step * step_bytes));
      }
      store_codes(requantize(sums, multipliers), y + column * channels + channel, channels - channel);
    }
  }
}

// With a stride of 2, steps start only at every other pixel.
void pair_row(const IntegerLayer& layer, Index elements, const std::uint8_t* padded, std::uint8_t* pairs) {
  const Window& w = layer.window;
  const Index channels = layer.in_channels, next_tap = w.kernel_w > 1 ? w.dilation_w * channels : 0;
  const Index run = w.stride_w % 2 == 0 && channels >= sum_lanes ? channels : elements;
  for (Index start = 0; start < elements; start += 2 * run) {
    for (Index i = start; i < start + run; i += sum_lanes) {
      store_as(lane_of_each(padded + i) | lane_of_each(padded + i + next_tap) << 16, pairs + 4 * i);
    }
  }
}

void run_integer_depthwise(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  const Window w = layer.window;
  const DepthwiseRows rows(layer);
  const Index channels = layer.in_channels, stored_row = w.in_w * channels;
  auto* scratch = reinterpret_cast<std::uint8_t*>(operands.scratch);
  auto* taps = reinterpret_cast<const std::uint8_t**>(scratch);
  std::uint8_t* padded = scratch + rows.padded_row;
  std::uint8_t* ring = scratch + rows.ring;
  std::uint8_t* padding = ring + rows.ring_rows * rows.pairs_bytes;
  std::memset(padded, layer.input_zero, rows.ring - rows.padded_row);
  pair_row(layer, rows.elements, padded, padding);

  const bool is_3x3 = depthwise_steps(w) == steps_of_3x3;
  auto multiply = is_3x3 ? multiply_row<Products::HalfSums, steps_of_3x3> : multiply_row<Products::HalfSums, 0>;
  if (products_for(layer) != Products::HalfSums) {
    multiply = is_3x3 ? multiply_row<half_dots, steps_of_3x3> : multiply_row<half_dots, 0>;
  }

  const auto [begin, end] = part.of(operands.images * w.out_h);
  for (Index row = begin; row < end;) {
    const std::uint8_t* image = operands.x + row / w.out_h * w.in_h * stored_row;
    Index unpaired = 0, free_slot = 0;  // the first input row that is not in the ring, and where the next one goes
    for (Index out_row = row % w.out_h; out_row < w.out_h && row < end; ++out_row, ++row) {
      const Index top = out_row * w.stride_h - w.pad_top;
      for (unpaired = std::max(unpaired, top); unpaired < std::min(top + span_h(w), w.in_h); ++unpaired) {
        std::memcpy(padded + w.pad_left * channels, image + unpaired * stored_row, stored_row);
        pair_row(layer, rows.elements, padded, ring + free_slot * rows.pairs_bytes);
        if (++free_slot == rows.ring_rows) free_slot = 0;
      }
      const std::uint8_t** tap = taps;
      for (Index in_row = top; in_row < top + span_h(w); in_row += w.dilation_h) {
        const Index slot = free_slot - (unpaired - in_row);
        const bool is_inside = in_row >= 0 && in_row < w.in_h;
        const std::uint8_t* pairs =
            is_inside ? ring + (slot < 0 ? slot + rows.ring_rows : slot) * rows.pairs_bytes : padding;
        for (Index column = 0; column < w.kernel_w; column += 2) *tap++ = pairs + 4 * column * w.dilation_w * channels;
      }
      multiply(layer, operands.filter, taps, operands.y + row * w.out_w * channels);
    }
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_integer_depthwise);

void integer_depthwise(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  HWY_DYNAMIC_DISPATCH(run_integer_depthwise)(layer, operands, part);
}

}  // namespace circlet::kernels
#endif
