#include "gemm/packed_dots.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/packed_dots.cpp"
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
      sums[at / width * b_rows.size() + rows[at % width] - b_rows.begin] =
          hn::GetLane(hn::SumOfLanes(floats, tile[at]));
    }
  }
}

template <Packing Type>
void dots_of(const float* a, Index a_rows, Index lda, const PackedMatrix& b, Range b_rows, float* sums) {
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
