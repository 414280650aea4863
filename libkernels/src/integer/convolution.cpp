// A convolution on codes. A tile is a few pixels by one or two vectors of output channels. At each step it multiplies
// a lane's worth of each pixel's window by a vector of weights. Steps run along a whole row of the window, so a first
// layer of 1 or 3 channels fills its lanes too.
#include <utility>

#include "integer/layouts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "integer/convolution.cpp"
#include <hwy/foreach_target.h>

#include "integer/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

constexpr int tile_pixels = HWY_TARGET == HWY_AVX2 ? 5 : 8;  // as the registers allow
constexpr bool has_registers_for_pairs = HWY_TARGET == HWY_AVX3;
constexpr Index least_paired_steps = 8;  // to repay adding up the borrowed sums

template <Products Kind>
constexpr Index step_elements = Kind == Products::ByteDots ? 4 : 2;
template <Products Kind>
constexpr Index element_bytes = 4 / step_elements<Kind>;

// Offsets are in bytes.
struct Band {
  const std::uint8_t* input = nullptr;
  const Index* step_offsets = nullptr;
  const Index* pixel_offsets = nullptr;
  Index steps = 0, pixels = 0;
  std::uint8_t* y = nullptr;
};

// Even lanes from lane + Shift of `even`, and odd lanes from lane - Shift of `odd`.
template <int Shift, int... Lane>
HWY_INLINE Sums interleaved(Sums even, Sums odd, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(even, odd, (Lane % 2 == 0 ? Lane + Shift : sum_lanes + Lane - Shift)...);
}

// A tile one vector wide loads a broadcast for every product, and waits on loads. Broadcasting two neighbouring steps
// at once halves them. Even lanes then see the first step and odd lanes the second, so each channel also borrows its
// neighbour's lane in a second sum.
template <Products Kind, class Weights>
HWY_INLINE void add_pairs_of_steps(const Band& band, const std::uint8_t* const* windows, Weights weights_at,
                                   Sums (*sums)[1]) {
  using Pairs = std::uint64_t __attribute__((vector_size(vector_bytes)));
  constexpr auto every_lane = std::make_integer_sequence<int, sum_lanes>{};
  Sums borrowed[tile_pixels];
  CIRCLET_UNROLLED for (Sums& sum : borrowed) sum = Sums{};
  for (Index step = 0; step < band.steps; step += 2) {
    const Sums first = weights_at(step, 0), second = weights_at(step + 1, 0);
    const Sums own = interleaved<0>(first, second, every_lane), crossed = interleaved<1>(first, second, every_lane);
    CIRCLET_UNROLLED for (int p = 0; p < tile_pixels; ++p) {
      const auto x = reinterpret_cast<Sums>(Pairs{} + load_as<std::uint64_t>(windows[p] + band.step_offsets[step]));
      sums[p][0] = add_products<Kind>(sums[p][0], x, own);
      borrowed[p] = add_products<Kind>(borrowed[p], x, crossed);
    }
  }
  CIRCLET_UNROLLED for (int p = 0; p < tile_pixels; ++p) {
    sums[p][0] += interleaved<1>(borrowed[p], borrowed[p], every_lane);
  }
}

template <Products Kind, int Vectors, class Weights>
HWY_INLINE void add_steps(const Band& band, const std::uint8_t* const* windows, Weights weights_at,
                          Sums (*sums)[Vectors]) {
  for (Index step = 0; step < band.steps; ++step) {
    Sums w[Vectors];
    CIRCLET_UNROLLED for (int v = 0; v < Vectors; ++v) w[v] = weights_at(step, v);
    CIRCLET_UNROLLED for (int p = 0; p < tile_pixels; ++p) {
      const Sums x = Sums{} + load_as<std::uint32_t>(windows[p] + band.step_offsets[step]);
      CIRCLET_UNROLLED for (int v = 0; v < Vectors; ++v) sums[p][v] = add_products<Kind>(sums[p][v], x, w[v]);
    }
  }
}

template <Products Kind, int Vectors, bool HasOffset, bool InPairs = false>
HWY_NOINLINE void multiply_band(const IntegerLayer& layer, const std::byte* filter, const Band& given, Index channel) {
  const Band band = given;  // a store of bytes could change the original
  const FilterLayout layout(layer);
  constexpr Index step_bytes = block_channels * step_elements<Kind>;
  const Index block_bytes = band.steps * step_bytes, channels = layer.out_channels;
  const Index next_vector = sum_lanes == block_channels ? block_bytes : sum_lanes * step_elements<Kind>;
  const auto* first_weights = reinterpret_cast<const std::int8_t*>(filter + layout.weights) +
                              channel / block_channels * block_bytes + channel % block_channels * step_elements<Kind>;
  const Halves offset = Halves{} + static_cast<std::int16_t>(HasOffset ? weight_offset(layer) : 0);
  const ResultCodes result = layer.result;
  const auto weights_at = [&](Index step, int vector) HWY_ATTR {
    const std::int8_t* weights = first_weights + step * step_bytes + vector * next_vector;
    if constexpr (Kind == Products::ByteDots) return load_as<Sums>(weights);
    return reinterpret_cast<Sums>(half_of_each(weights) + offset);
  };

  // A last tile that is not full repeats its last pixel.
  const Index in_last = band.pixels % tile_pixels;
  Index last_offsets[tile_pixels];
  for (Index p = 0; p < tile_pixels; ++p)
    last_offsets[p] = band.pixel_offsets[band.pixels - std::max<Index>(in_last - p, 1)];

  std::uint8_t* y = band.y + channel;
  for (Index left = band.pixels; left > 0; left -= tile_pixels) {
    const Index* offsets = left < tile_pixels ? last_offsets : band.pixel_offsets + (band.pixels - left);
    const std::uint8_t* windows[tile_pixels];
    Sums sums[tile_pixels][Vectors];
    CIRCLET_UNROLLED for (int p = 0; p < tile_pixels; ++p) {
      windows[p] = band.input + offsets[p];
      CIRCLET_UNROLLED for (int v = 0; v < Vectors; ++v) sums[p][v] =
          load_as<Sums>(filter + 4 * (channel + v * sum_lanes));
    }
    if constexpr (InPairs) {
      add_pairs_of_steps<Kind>(band, windows, weights_at, sums);
    } else {
      add_steps<Kind>(band, windows, weights_at, sums);
    }

    const Requantizer requantize(result);
    Reals multipliers[Vectors];
    CIRCLET_UNROLLED for (int v = 0; v < Vectors; ++v) {
      multipliers[v] = load_as<Reals>(filter + layout.multipliers + 4 * (channel + v * sum_lanes));
    }
    CIRCLET_UNROLLED for (int p = 0; p < tile_pixels; ++p) {
      if (HWY_UNLIKELY(p >= left)) return;
      CIRCLET_UNROLLED for (int v = 0; v < Vectors; ++v) {
        store_codes(requantize(sums[p][v], multipliers[v]), y + v * sum_lanes,
                    v + 1 < Vectors ? sum_lanes : channels - channel - v * sum_lanes);
      }
      y += channels;
    }
  }
}

// Into the form that a step multiplies.
template <Products Kind>
void copy_codes(const std::uint8_t* from, Index count, std::uint8_t* to) {
  if constexpr (Kind == Products::ByteDots) {
    if constexpr (multiplied_origin == 0) return static_cast<void>(std::memcpy(to, from, count));
    Index i = 0;
    for (; i + vector_bytes <= count; i += vector_bytes) store_as(load_as<Sums>(from + i) ^ 0x80808080U, to + i);
    for (; i < count; ++i) to[i] = from[i] ^ 0x80;
  } else if (constexpr Index width = 2 * sum_lanes; count >= width) {
    for (Index i = 0; i < count - width; i += width) store_as(half_of_each(from + i), to + 2 * i);
    store_as(half_of_each(from + count - width), to + 2 * (count - width));
  } else {
    for (Index i = 0; i < count; ++i) store_as(std::uint16_t{from[i]}, to + 2 * i);
  }
}

// It may write most of a vector more.
template <Products Kind>
void fill_padding(const IntegerLayer& layer, Index count, std::uint8_t* to) {
  const auto zero = static_cast<std::uint32_t>(layer.input_zero);
  const Sums padding =
      Sums{} + (Kind == Products::ByteDots ? (zero ^ multiplied_origin) * 0x01010101U : zero * 0x10001U);
  for (Index i = 0; i < count * element_bytes<Kind>; i += vector_bytes) store_as(padding, to + i);
}

// The input of `rows` output rows from `first` on, in place or else in `copy`, whose sides are padding already.
template <Products Kind>
const std::uint8_t* band_input(const IntegerLayer& layer, const ConvolutionBands& bands, const std::uint8_t* image,
                               Index first, Index rows, std::uint8_t* copy) {
  const Window& w = bands.window;
  const Index top = first * w.stride_h - w.pad_top, stored_row = w.in_w * layer.in_channels;
  if (!bands.is_padded) {
    const bool reads_whole_steps = WindowRuns(layer).length % 4 == 0;
    if (Kind == Products::ByteDots && multiplied_origin == 0 && reads_whole_steps) return image + top * stored_row;
    copy_codes<Kind>(image + top * stored_row, bands.input_rows(rows) * stored_row, copy);
    return copy;
  }
  for (Index row = 0, end = bands.input_rows(rows); row < end; ++row) {
    std::uint8_t* to = copy + (row * bands.row_elements + w.pad_left * layer.in_channels) * element_bytes<Kind>;
    if (top + row < 0 || top + row >= w.in_h) {
      fill_padding<Kind>(layer, stored_row, to);
    } else {
      copy_codes<Kind>(image + (top + row) * stored_row, stored_row, to);
    }
  }
  return copy;
}

void list_offsets(const IntegerLayer& layer, const ConvolutionBands& bands, Index bytes_each, Index* steps,
                  Index* pixels) {
  const Window w = bands.window;
  const WindowRuns runs(layer);
  const Index row_bytes = bands.row_elements * bytes_each, pixel_bytes = layer.in_channels * bytes_each;
  for (Index row = 0; row < w.kernel_h; ++row) {
    for (Index run = 0; run < runs.in_row; ++run) {
      const Index start = row * w.dilation_h * row_bytes + run * w.dilation_w * pixel_bytes;
      for (Index byte = 0; byte < runs.length * bytes_each; byte += 4) *steps++ = start + byte;
    }
  }
  const Index next_row = w.stride_h * row_bytes, count = bands.rows * w.out_w;
  for (Index column = 0; column < w.out_w; ++column) {
    Index offset = column * w.stride_w * pixel_bytes;
    for (Index pixel = column; pixel < count; pixel += w.out_w, offset += next_row) pixels[pixel] = offset;
  }
}

template <Products Kind, bool HasOffset>
void convolve_codes(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  const ConvolutionBands bands(layer, operands.images, operands.scratch_goal);
  const Window& w = bands.window;
  const Index all_rows = bands.images * w.out_h;
  const bool shares_rows = all_rows >= part.count && all_rows * w.out_w >= Index{2} * tile_pixels * part.count;
  const Range rows = (shares_rows ? part : Part{}).of(all_rows);
  const Range channels = (shares_rows ? Part{} : part).of(layer.out_channels, block_channels);
  if (channels.size() == 0) return;

  auto* step_offsets = reinterpret_cast<Index*>(operands.scratch);
  auto* pixel_offsets = reinterpret_cast<Index*>(operands.scratch + bands.pixel_offsets);
  auto* copy = reinterpret_cast<std::uint8_t*>(operands.scratch + bands.input);
  list_offsets(layer, bands, element_bytes<Kind>, step_offsets, pixel_offsets);
  if (bands.is_padded) fill_padding<Kind>(layer, bands.input_rows(bands.rows) * bands.row_elements, copy);

  Band band{nullptr, step_offsets, pixel_offsets, WindowRuns(layer).steps(step_elements<Kind>)};
  const bool has_pairs = band.steps >= least_paired_steps && band.steps / WindowRuns(layer).count % 2 == 0;
  const auto multiply_narrow =
      has_pairs ? multiply_band<Kind, 1, HasOffset, has_registers_for_pairs> : multiply_band<Kind, 1, HasOffset>;
  for (Index row = rows.begin; row < rows.end;) {
    const Index first = row % w.out_h, count = std::min({bands.rows, w.out_h - first, rows.end - row});
    const std::uint8_t* image = operands.x + row / w.out_h * w.in_h * w.in_w * layer.in_channels;
    band.input = band_input<Kind>(layer, bands, image, first, count, copy);
    band.pixels = count * w.out_w;
    band.y = operands.y + row * w.out_w * layer.out_channels;
    for (Index channel = channels.begin; channel < channels.end; channel += 2 * sum_lanes) {
      const auto multiply = channels.end - channel > sum_lanes ? multiply_band<Kind, 2, HasOffset> : multiply_narrow;
      multiply(layer, operands.filter, band, channel);
    }
    row += count;
  }
}

void run_integer_convolution(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  switch (products_for(layer)) {
    case Products::HalfSums:
      if (weight_offset(layer) == 0) return convolve_codes<Products::HalfSums, false>(layer, operands, part);
      return convolve_codes<Products::HalfSums, true>(layer, operands, part);
    case Products::HalfDots: return convolve_codes<half_dots, true>(layer, operands, part);
    case Products::ByteDots: return convolve_codes<byte_dots, false>(layer, operands, part);
  }
}

bool run_multiplies_bytes(const IntegerLayer& layer) { return products_for(layer) == Products::ByteDots; }

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_integer_convolution);
HWY_EXPORT(run_multiplies_bytes);

void integer_convolution(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  HWY_DYNAMIC_DISPATCH(run_integer_convolution)(layer, operands, part);
}

bool multiplies_bytes(const IntegerLayer& layer) { return HWY_DYNAMIC_DISPATCH(run_multiplies_bytes)(layer); }

}  // namespace circlet::kernels
#endif
