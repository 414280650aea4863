#include "attention/score_tile.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "attention/score_tile.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"
#include "simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Folds step(so far, offset of a row) over the rows in four chains, since one would wait on each step's latency.
template <class Step, class Join>
HWY_INLINE Vector fold_rows(Index rows, Index pitch, Vector start, Step step, Join join) {
  Vector chains[] = {start, start, start, start};
  Index row = 0;
  for (; row + 4 <= rows; row += 4) {
    CIRCLET_UNROLLED for (int i = 0; i < 4; ++i) chains[i] = step(chains[i], (row + i) * pitch);
  }
  for (; row < rows; ++row) chains[0] = step(chains[0], row * pitch);
  return join(join(chains[0], chains[1]), join(chains[2], chains[3]));
}

HWY_INLINE Vector selected(Attention::Masking masking, Vector mask, Vector score, Vector fill) {
  const auto is_clear = hn::Eq(mask, zeros());
  return masking == Attention::Masking::KeepsWhereSet ? hn::IfThenElse(is_clear, fill, score)
                                                      : hn::IfThenElse(is_clear, score, fill);
}

void run_load_columns(const float* from, Index stride, Index rows, float factor, Columns columns, float* tile) {
  if (stride != 0) transpose_matrix(from, stride, columns.count, rows, tile, columns.pitch);
  if (stride != 0 && factor == 1 && columns.count % lanes == 0) return;
  for (Index column = 0; column < columns.count; column += lanes) {
    const auto is_query = hn::FirstN(floats, std::min(lanes, columns.count - column));
    for (Index row = 0; row < rows; ++row) {
      float* const at = tile + row * columns.pitch + column;
      store(hn::Mul(hn::IfThenElseZero(is_query, stride != 0 ? load(at) : splat(from[row])), splat(factor)), at);
    }
  }
}

void run_store_columns(float* tile, Index rows, const float* factors, Columns columns, float* to, Index stride) {
  for (Index column = 0; factors != nullptr && column < columns.count; column += lanes) {
    const Vector factor = load(factors + column);
    for (Index at = column; at < rows * columns.pitch; at += columns.pitch) {
      store(hn::Mul(load(tile + at), factor), tile + at);
    }
  }
  transpose_matrix(tile, columns.pitch, rows, columns.count, to, stride);
}

float run_largest_size(const float* from, Index stride, Index rows, Index width) {
  // As integers, sizes keep their order and a NaN is the largest.
  IntegerVector largest = hn::Zero(integers);
  for (Index row = 0; row < rows; ++row) {
    sweep(width, [&](Index i, auto access) CIRCLET_INLINED {
      largest = hn::Max(largest, hn::BitCast(integers, hn::Abs(access.load(from + row * stride + i))));
    });
  }
  return hn::GetLane(hn::BitCast(floats, hn::MaxOfLanes(integers, largest)));
}

Range run_open_keys(const Attention& shape, const float* mask, Columns columns, float bound) {
  const auto larger = [](Vector a, Vector b) CIRCLET_INLINED { return maximum(a, b); };
  Range open{shape.keys, 0};
  for (Index column = 0; column < columns.count && open.size() < shape.keys; column += lanes) {
    // A masked score lies within `bound` of this.
    const auto term = [&](Index at) CIRCLET_INLINED {
      const Vector value = load(mask + at + column);
      if (shape.masking == Attention::Masking::Adds) return value;
      return selected(shape.masking, value, zeros(), splat(shape.fill));
    };
    const Vector top = fold_rows(
        shape.keys, columns.pitch, splat(-infinity),
        [&](Vector so_far, Index at) CIRCLET_INLINED { return maximum(so_far, term(at)); }, larger);
    // With room for rounding. A NaN here closes nothing.
    const Vector gap = hn::MulAdd(hn::Abs(top), splat(1e-3F), splat(2.1F * bound - vanishing_exponent + 1));
    const auto is_query = hn::FirstN(floats, std::min(lanes, columns.count - column));
    const Vector least = hn::IfThenElse(is_query, hn::Sub(top, gap), splat(infinity));
    const auto is_closed = [&](Index key) CIRCLET_INLINED {
      return hn::AllTrue(floats, hn::Lt(term(key * columns.pitch), least));
    };
    Range own{0, shape.keys};
    while (own.begin < open.begin && is_closed(own.begin)) ++own.begin;
    while (own.end > open.end && is_closed(own.end - 1)) --own.end;
    open = own;
  }
  return open;
}

void run_fill_closed(Attention::Masking masking, const float* mask, float fill, Index rows, Columns columns,
                     float* tile) {
  for (Index row = 0; row < rows * columns.pitch; row += columns.pitch) {
    for (Index at = row; at < row + columns.count; at += lanes) {
      store(selected(masking, load(mask + at), load(tile + at), splat(fill)), tile + at);
    }
  }
}

void run_weigh_scores(float* scores, Index rows, Columns columns, float* factors) {
  const auto larger = [](Vector a, Vector b) CIRCLET_INLINED { return hn::Max(a, b); };
  for (Index column = 0; column < columns.count; column += lanes) {
    float* const strip = scores + column;
    // A NaN may be passed over, since it comes back in the subtraction.
    const Vector peak = fold_rows(
        rows, columns.pitch, splat(std::numeric_limits<float>::lowest()),
        [&](Vector so_far, Index at) CIRCLET_INLINED { return hn::Max(load(strip + at), so_far); }, larger);
    Vector sum = zeros();
    for (Index at = 0; at < rows * columns.pitch; at += columns.pitch) {
      const Vector weight = exp_of_negative(hn::Sub(load(strip + at), peak));
      store(weight, strip + at);
      sum = hn::Add(sum, weight);
    }
    // 0 if every key is masked.
    store(hn::IfThenZeroElse(hn::Eq(sum, zeros()), hn::Div(splat(1), sum)), factors + column);
  }
}

void run_differentiate_weights(float* weights, const float* factors, float scale, Index rows, Columns columns,
                               float* gradient) {
  const auto plus = [](Vector a, Vector b) CIRCLET_INLINED { return hn::Add(a, b); };
  for (Index column = 0; column < columns.count; column += lanes) {
    float* const y = weights + column;
    float* const dy = gradient + column;
    const Vector factor = load(factors + column);
    const Vector total = fold_rows(
        rows, columns.pitch, zeros(),
        [&](Vector so_far, Index at) CIRCLET_INLINED { return hn::MulAdd(load(y + at), load(dy + at), so_far); }, plus);
    const Vector mean = hn::Mul(total, factor);
    for (Index at = 0; at < rows * columns.pitch; at += columns.pitch) {
      const Vector share = hn::Mul(load(y + at), factor);
      store(share, y + at);
      store(hn::Mul(hn::Mul(share, splat(scale)), hn::Sub(load(dy + at), mean)), dy + at);
    }
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_load_columns);
HWY_EXPORT(run_store_columns);
HWY_EXPORT(run_largest_size);
HWY_EXPORT(run_open_keys);
HWY_EXPORT(run_fill_closed);
HWY_EXPORT(run_weigh_scores);
HWY_EXPORT(run_differentiate_weights);

void load_columns(const float* from, Index stride, Index rows, float factor, Columns columns, float* tile) {
  HWY_DYNAMIC_DISPATCH(run_load_columns)(from, stride, rows, factor, columns, tile);
}

void store_columns(float* tile, Index rows, const float* factors, Columns columns, float* to, Index stride) {
  HWY_DYNAMIC_DISPATCH(run_store_columns)(tile, rows, factors, columns, to, stride);
}

float largest_size(const float* from, Index stride, Index rows, Index width) {
  return HWY_DYNAMIC_DISPATCH(run_largest_size)(from, stride, rows, width);
}

Range open_keys(const Attention& shape, const float* mask, Columns columns, float bound) {
  return HWY_DYNAMIC_DISPATCH(run_open_keys)(shape, mask, columns, bound);
}

void fill_closed(Attention::Masking masking, const float* mask, float fill, Index rows, Columns columns, float* tile) {
  HWY_DYNAMIC_DISPATCH(run_fill_closed)(masking, mask, fill, rows, columns, tile);
}

void weigh_scores(float* scores, Index rows, Columns columns, float* factors) {
  HWY_DYNAMIC_DISPATCH(run_weigh_scores)(scores, rows, columns, factors);
}

void differentiate_weights(float* weights, const float* factors, float scale, Index rows, Columns columns,
                           float* gradient) {
  HWY_DYNAMIC_DISPATCH(run_differentiate_weights)(weights, factors, scale, rows, columns, gradient);
}

}  // namespace circlet::kernels
#endif
