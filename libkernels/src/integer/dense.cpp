// A dense layer on codes that reads its weights where they are stored. Vectors run along the inputs, and a tile has as
// many sums as a vector has lanes, so that adding up each one's lanes leaves one vector.
#include <utility>

#include "integer/layouts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "integer/dense.cpp"
#include <hwy/foreach_target.h>

#include "integer/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

constexpr int tile_units = 4, tile_rows = sum_lanes / tile_units;

// The sums of neighbouring lanes: a's, and then b's.
template <int... Lane>
HWY_INLINE Sums add_neighbours(Sums a, Sums b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (2 * Lane)...) + __builtin_shufflevector(a, b, (2 * Lane + 1)...);
}

template <int Count>
HWY_INLINE Sums add_lanes_of_each(const Sums* sums) {
  if constexpr (Count == 1) {
    return sums[0];
  } else {
    return add_neighbours(add_lanes_of_each<Count / 2>(sums), add_lanes_of_each<Count / 2>(sums + Count / 2),
                          std::make_integer_sequence<int, sum_lanes>{});
  }
}

template <Products Kind, bool IsSigned>
struct DenseTile {
  static constexpr Index step = Kind == Products::ByteDots ? vector_bytes : vector_bytes / 2;

  static HWY_INLINE Sums load_inputs(const std::uint8_t* x) {
    if constexpr (Kind == Products::ByteDots) return load_as<Sums>(x) ^ (multiplied_origin * 0x01010101U);
    return reinterpret_cast<Sums>(half_of_each(x));
  }

  static HWY_INLINE Sums load_weights(const std::uint8_t* w, Halves zero) {
    if constexpr (Kind == Products::ByteDots) return load_as<Sums>(w) ^ (IsSigned ? 0 : 0x80808080U);
    if constexpr (IsSigned) return reinterpret_cast<Sums>(half_of_each(reinterpret_cast<const std::int8_t*>(w)) - zero);
    return reinterpret_cast<Sums>(half_of_each(w) - zero);
  }

  // Of the step at `at`, with only those weights that `kept` has bits for.
  static HWY_INLINE void add_step(const std::uint8_t* const* x, const std::uint8_t* const* w, Index at, Halves zero,
                                  Sums kept, Sums* sums) {
    Sums inputs[tile_rows];
    CIRCLET_UNROLLED for (int r = 0; r < tile_rows; ++r) inputs[r] = load_inputs(x[r] + at);
    CIRCLET_UNROLLED for (int u = 0; u < tile_units; ++u) {
      const Sums weights = load_weights(w[u] + at, zero) & kept;
      CIRCLET_UNROLLED for (int r = 0; r < tile_rows; ++r) {
        sums[r * tile_units + u] = add_products<Kind>(sums[r * tile_units + u], inputs[r], weights);
      }
    }
  }

  // [tile_rows, tile_units]. The depth is at least a step, and the last step overlaps the one before.
  static HWY_INLINE Sums multiply(const std::uint8_t* const* x, const std::uint8_t* const* w, Index depth, Halves zero,
                                  Sums kept_of_last) {
    Sums sums[sum_lanes];
    CIRCLET_UNROLLED for (int i = 0; i < sum_lanes; ++i) sums[i] = Sums{};
    for (Index at = 0; at < depth - step; at += step) add_step(x, w, at, zero, ~Sums{}, sums);
    add_step(x, w, depth - step, zero, kept_of_last, sums);
    return add_lanes_of_each<sum_lanes>(sums);
  }
};

template <Products Kind, bool IsSigned>
void multiply_dense(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  using Tile = DenseTile<Kind, IsSigned>;
  const FilterLayout layout(layer);
  const Index rows = operands.images * layer.window.in_h * layer.window.in_w;
  const Index depth = layer.in_channels, units = layer.out_channels;
  const Halves zero = Halves{} + static_cast<std::int16_t>(layer.weight_zero);
  const Index repeated_bytes = (Tile::step - 1 - (depth - 1) % Tile::step) * (vector_bytes / Tile::step);
  std::uint8_t kept[vector_bytes];
  for (Index i = 0; i < vector_bytes; ++i) kept[i] = i < repeated_bytes ? 0 : 0xFF;

  const auto [begin, end] = part.of(units, block_channels);
  for (Index unit = begin; unit < end; unit += sum_lanes) {
    for (Index row = 0; row < rows; row += tile_rows) {
      const std::uint8_t* x[tile_rows];
      CIRCLET_UNROLLED for (int r = 0; r < tile_rows; ++r) x[r] = operands.x + std::min(row + r, rows - 1) * depth;
      std::uint32_t sums[tile_rows][sum_lanes] = {};
      for (Index lane = 0; lane < sum_lanes && unit + lane < units; lane += tile_units) {
        const std::uint8_t* w[tile_units];
        CIRCLET_UNROLLED for (int u = 0; u < tile_units; ++u) {
          w[u] = operands.weights + std::min(unit + lane + u, units - 1) * depth;
        }
        std::uint32_t tile[tile_rows][tile_units];
        store_as(Tile::multiply(x, w, depth, zero, load_as<Sums>(kept)), tile);
        CIRCLET_UNROLLED for (int r = 0; r < tile_rows; ++r) std::memcpy(&sums[r][lane], tile[r], sizeof tile[r]);
      }
      const Requantizer requantize(layer.result);
      const auto first_sums = load_as<Sums>(operands.filter + 4 * unit);
      const auto multipliers = load_as<Reals>(operands.filter + layout.multipliers + 4 * unit);
      for (Index r = 0; r < tile_rows && row + r < rows; ++r) {
        store_codes(requantize(first_sums + load_as<Sums>(sums[r]), multipliers), operands.y + (row + r) * units + unit,
                    units - unit);
      }
    }
  }
}

template <bool IsSigned>
void multiply_dense_of(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  switch (products_for(layer)) {
    case Products::HalfSums: return multiply_dense<Products::HalfSums, IsSigned>(layer, operands, part);
    case Products::HalfDots: return multiply_dense<half_dots, IsSigned>(layer, operands, part);
    case Products::ByteDots: return multiply_dense<byte_dots, IsSigned>(layer, operands, part);
  }
}

void run_integer_dense(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  (layer.has_signed_weights ? multiply_dense_of<true> : multiply_dense_of<false>)(layer, operands, part);
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_integer_dense);

void integer_dense(const IntegerLayer& layer, const IntegerOperands& operands, Part part) {
  HWY_DYNAMIC_DISPATCH(run_integer_dense)(layer, operands, part);
}

}  // namespace circlet::kernels
#endif
