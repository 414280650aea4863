#include "gemm/packed_dots.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/packed_dots.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "gemm/stored-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

template <Packing Type, int Height>
void dot_tiles(const float* a, Index lda, const PackedMatrix& b, Range b_rows, float* sums) {
  // Rows of b at once: enough sums to hide an addition's latency, and few enough for 16 registers.
  constexpr int width = Height <= 2 ? 4 : 2;
  constexpr bool is_scaled = bits_of(Type) <= 8;
  const Index depth = b.columns, block = is_scaled ? b.block : depth;
  for (Index first = 0; first < b_rows.size(); first += width) {
    Index rows[width];  // the last one repeats where too few are left
    CIRCLET_UNROLLED for (int j = 0; j < width; ++j) rows[j] = std::min(b_rows.begin + first + j, b_rows.end - 1);
    Vector tile[Height * width];
    CIRCLET_UNROLLED for (Vector& sum : tile) sum = splat(0);
    for (Index index = 0; index * block < depth; ++index) {
      Vector scales[width], zero_points[width];
      CIRCLET_UNROLLED for (int j = 0; j < width; ++j) {
        const Index group = rows[j] * b.scale_stride + index;
        scales[j] = splat(is_scaled ? b.scales[group] : 1);
        zero_points[j] = splat(b.zero_points != nullptr ? b.zero_points[group] : 0);
      }
      for (Index k = index * block, end = std::min(depth, k + block); k < end; k += lanes) {
        CIRCLET_UNROLLED for (int j = 0; j < width; ++j) {
          Vector weights = stored_from<Type>(b.data, rows[j] * depth + k);
          if constexpr (is_scaled) weights = hn::Mul(hn::Sub(weights, zero_points[j]), scales[j]);
          CIRCLET_UNROLLED for (int i = 0; i < Height; ++i) {
            tile[i * width + j] = hn::MulAdd(load(a + i * lda + k), weights, tile[i * width + j]);
          }
        }
      }
    }
    CIRCLET_UNROLLED for (int at = 0; at < Height * width; ++at) {
      sums[at / width * b_rows.size() + rows[at % width] - b_rows.begin] = sum_of_lanes(tile[at]);
    }
  }
}

constexpr int row_tile = 4;  // rows of b
// Elements in which a lone row advances: one load's worth of codes.
template <Packing Type>
constexpr Index row_step = Type == Packing::Int4 ? 2 * lanes : lanes;

// Adds the products of one step, before any scale. Each row's codes start at its pointer.
template <Packing Type>
HWY_INLINE void add_row_step(const float* a, const std::byte* const* rows, Index k, Vector* sums) {
  if constexpr (Type == Packing::Int4) {
    // A lane takes a byte. Its high code is one shift away, and so is 2^28 times its low one.
    Vector even, odd;
    hn::LoadInterleaved2(floats, a + k, even, odd);
    even = hn::Mul(even, splat(0x1p-28F));
    CIRCLET_UNROLLED for (int j = 0; j < row_tile; ++j) {
      const auto pair = hn::PromoteTo(integers, load_narrow<std::int8_t>(rows[j] + k / 2));
      sums[j] = hn::MulAdd(even, hn::ConvertTo(floats, hn::ShiftLeft<28>(pair)), sums[j]);
      sums[j] = hn::MulAdd(odd, hn::ConvertTo(floats, hn::ShiftRight<4>(pair)), sums[j]);
    }
  } else {
    const Vector x = load(a + k);
    CIRCLET_UNROLLED for (int j = 0; j < row_tile; ++j) sums[j] = hn::MulAdd(x, stored_from<Type>(rows[j], k), sums[j]);
  }
}

// One row of a, as for each token of a language model, where b comes from memory and is used once. Without zero
// points, a block's scale is applied to its sum and not to each code.
template <Packing Type>
void dot_row(const float* a, const PackedMatrix& b, Range b_rows, float* sums) {
  constexpr Index step = row_step<Type>, step_bytes = step * bits_of(Type) / 8;
  constexpr Index bytes_ahead = 4096;
  const Index depth = b.columns, block = std::min(b.block, depth), row_bytes = depth * bits_of(Type) / 8;
  const Index last_byte = b.rows * row_bytes - 1;
  for (Index first = b_rows.begin; first < b_rows.end; first += row_tile) {
    const std::byte* rows[row_tile];  // the last one repeats where too few are left
    const float* scales[row_tile];
    Vector tile[row_tile];
    CIRCLET_UNROLLED for (int j = 0; j < row_tile; ++j) {
      const Index row = std::min(first + j, b_rows.end - 1);
      rows[j] = b.data + row * row_bytes;
      scales[j] = b.scales + row * b.scale_stride;
      tile[j] = splat(0);
    }
    // The hardware does not take short rows that are read side by side for one stream.
    Index ahead = (first + row_tile) * row_bytes + bytes_ahead;
    for (Index index = 0, k = 0; k < depth; ++index) {
      Vector unscaled[row_tile];
      CIRCLET_UNROLLED for (Vector& sum : unscaled) sum = splat(0);
      for (const Index end = std::min(depth, k + block); k < end; k += step, ahead += row_tile * step_bytes) {
        hwy::Prefetch(b.data + std::min(ahead, last_byte));
        add_row_step<Type>(a, rows, k, unscaled);
      }
      CIRCLET_UNROLLED for (int j = 0; j < row_tile; ++j) {
        tile[j] = hn::MulAdd(unscaled[j], splat(scales[j][index]), tile[j]);
      }
    }
    CIRCLET_UNROLLED for (int j = 0; j < row_tile; ++j) {
      sums[std::min(first + j, b_rows.end - 1) - b_rows.begin] = sum_of_lanes(tile[j]);
    }
  }
}

template <Packing Type>
void dots_of(const float* a, Index a_rows, Index lda, const PackedMatrix& b, Range b_rows, float* sums) {
  if constexpr (Type == Packing::Int8 || Type == Packing::Int4) {
    const bool has_whole_steps = b.columns % row_step<Type> == 0 && b.block % row_step<Type> == 0;
    if (a_rows == 1 && b.zero_points == nullptr && has_whole_steps) return dot_row<Type>(a, b, b_rows, sums);
  }
  static constexpr decltype(&dot_tiles<Type, 1>) by_height[most_dot_rows]{dot_tiles<Type, 1>, dot_tiles<Type, 2>,
                                                                          dot_tiles<Type, 3>, dot_tiles<Type, 4>};
  by_height[a_rows - 1](a, lda, b, b_rows, sums);
}

void run_packed_dots(const float* a, Index a_rows, Index lda, const PackedMatrix& b, Range b_rows, float* sums) {
  if (b.type == Packing::Int8) dots_of<Packing::Int8>(a, a_rows, lda, b, b_rows, sums);
  if (b.type == Packing::UInt8) dots_of<Packing::UInt8>(a, a_rows, lda, b, b_rows, sums);
  if (b.type == Packing::Int4) dots_of<Packing::Int4>(a, a_rows, lda, b, b_rows, sums);
  if (b.type == Packing::UInt4) dots_of<Packing::UInt4>(a, a_rows, lda, b, b_rows, sums);
  if (b.type == Packing::Int2) dots_of<Packing::Int2>(a, a_rows, lda, b, b_rows, sums);
  if (b.type == Packing::Float16) dots_of<Packing::Float16>(a, a_rows, lda, b, b_rows, sums);
  if (b.type == Packing::Float32) dots_of<Packing::Float32>(a, a_rows, lda, b, b_rows, sums);
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_packed_dots);

void packed_dots(const float* a, Index a_rows, Index lda, const PackedMatrix& b, Range b_rows, float* sums) {
  HWY_DYNAMIC_DISPATCH(run_packed_dots)(a, a_rows, lda, b, b_rows, sums);
}

}  // namespace circlet::kernels
#endif
