#include "kernels/loss.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/loss.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// One element's loss, and its derivative by the prediction.
struct Penalty {
  Vector value;
  Vector slope;
};

HWY_INLINE Penalty squared_error(Vector prediction, Vector target) {
  const Vector error = hn::Sub(prediction, target);
  return {hn::Mul(error, error), hn::Add(error, error)};
}

HWY_INLINE Penalty absolute_error(Vector prediction, Vector target) {
  const Vector error = hn::Sub(prediction, target);
  return {hn::Abs(error), sign(error)};
}

HWY_INLINE Penalty huber(Vector prediction, Vector target) {
  const Vector error = hn::Sub(prediction, target);
  const Vector slope = clamped(error, splat(-1), splat(1));
  return {hn::Mul(slope, hn::NegMulAdd(splat(0.5F), slope, error)), slope};
}

// max(x, 0) - x t + log(1 + e^-|x|), in which nothing overflows.
HWY_INLINE Penalty binary_cross_entropy(Vector logit, Vector target) {
  const auto negative = hn::Lt(logit, zeros());
  const Vector odds = exp(hn::Neg(hn::Abs(logit)));
  const Vector miss = hn::Sub(hn::IfThenZeroElse(negative, splat(1)), target);
  const Vector doubt = hn::Div(odds, hn::Add(odds, splat(1)));
  return {hn::MulAdd(logit, miss, log1p_of_small(odds)),
          hn::Sub(miss, hn::IfThenElse(negative, hn::Neg(doubt), doubt))};
}

// The cross-entropy, times the square of the wrong answer's probability, and times 1/4 for a yes or 3/4 for a no.
HWY_INLINE Penalty focal(Vector logit, Vector target) {
  const Penalty entropy = binary_cross_entropy(logit, target);
  const Vector yes = logistic(logit), no = logistic(hn::Neg(logit));
  const Vector wrong = hn::MulAdd(target, no, hn::Mul(hn::Sub(splat(1), target), yes));
  const Vector twice_its_slope = hn::Mul(hn::NegMulAdd(splat(4), target, splat(2)), hn::Mul(yes, no));
  const Vector factor = hn::Mul(hn::NegMulAdd(splat(0.5F), target, splat(0.75F)), wrong);
  return {hn::Mul(hn::Mul(factor, wrong), entropy.value),
          hn::Mul(factor, hn::MulAdd(wrong, entropy.slope, hn::Mul(twice_its_slope, entropy.value)))};
}

// Probabilities may lie a rounding error below 0.
constexpr float least_probability = ignored_target / 2;

struct LossOperands {
  const float* prediction;
  const float* target;
  float* gradient;
  float least_target;  // that counts

  LossOperands from(Index at) const { return {prediction + at, target + at, gradient + at, least_target}; }
};

HWY_INLINE Vector where_counted(Vector value, Vector target, float least_target) {
  return hn::IfThenZeroElse(hn::Lt(target, splat(least_target)), value);
}

template <auto Function>
double mean_penalty(Index count, LossOperands x, float weight) {
  const Vector scale = splat(weight / static_cast<double>(count));
  const double total = sum_over(count, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector target = access.load(x.target + i);
    const Penalty penalty = Function(access.load(x.prediction + i), target);
    access.store(where_counted(hn::Mul(penalty.slope, scale), target, x.least_target), x.gradient + i);
    return where_counted(penalty.value, target, x.least_target);
  });
  return total / count;
}

HWY_INLINE double row_cross_entropy(Index width, LossOperands x, float scale) {
  const float *logits = x.prediction, *target = x.target;
  float* gradient = x.gradient;
  if (target[0] < x.least_target) {
    std::fill_n(gradient, width, 0.0F);
    return 0;
  }
  const Vector peak = peak_over(width, [&](Index i, auto access) CIRCLET_INLINED { return access.load(logits + i); });
  const auto shifted = [&](Index i, auto access) CIRCLET_INLINED { return hn::Sub(access.load(logits + i), peak); };
  const double partition =
      sum_over(width, [&](Index i, auto access) CIRCLET_INLINED { return exp(shifted(i, access)); });
  const double mass = sum_over(width, [&](Index i, auto access) CIRCLET_INLINED { return access.load(target + i); });
  const double agreement = sum_over(width, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector share = access.load(target + i);
    return hn::IfThenZeroElse(hn::Eq(share, zeros()), hn::Mul(share, shifted(i, access)));  // a masked class is free
  });
  const Vector normalizer = splat(mass / partition);
  sweep(width, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector slope = hn::MulSub(exp(shifted(i, access)), normalizer, access.load(target + i));
    access.store(hn::Mul(slope, splat(scale)), gradient + i);
  });
  return mass * std::log(partition) - agreement;
}

// A segmenter has many narrow rows. They go in tiles, a row in each lane, so that nothing is summed across lanes.
constexpr Index widest_tile = 32;

HWY_INLINE Index rows_in_tiles(Index rows, Index width) { return width <= widest_tile ? rows - rows % lanes : 0; }

// It copies, and fetches the tile after the next. With gathers and scatters, 21 classes measured five times as slow.
class RowTile {
 public:
  HWY_INLINE RowTile(const float* rows, Index width) : width_(width) {
    for (Index i = 0; i < width; ++i) {
      const float* from = rows + i;
      CIRCLET_UNROLLED for (Index row = 0; row < lanes; ++row) values_[i * lanes + row] = from[row * width];
      __builtin_prefetch(rows + (2 * width + i) * lanes);
    }
  }

  HWY_INLINE Vector column(Index i) const { return hn::Load(floats, values_ + i * lanes); }
  HWY_INLINE void set_column(Index i, Vector value) { hn::Store(value, floats, values_ + i * lanes); }

  HWY_INLINE void write(float* rows) const {
    for (Index i = 0; i < width_; ++i) {
      CIRCLET_UNROLLED for (Index row = 0; row < lanes; ++row) rows[row * width_ + i] = values_[i * lanes + row];
    }
  }

 private:
  HWY_ALIGN float values_[widest_tile * lanes];
  Index width_;
};

HWY_INLINE double tile_cross_entropy(Index width, LossOperands x, float scale) {
  RowTile scores(x.prediction, width);
  const RowTile targets(x.target, width);
  const auto share_of = [&](Index i) CIRCLET_INLINED {
    return where_counted(targets.column(i), targets.column(i), x.least_target);
  };
  Vector peak = splat(std::numeric_limits<float>::lowest());
  for (Index i = 0; i < width; ++i) peak = hn::Max(scores.column(i), peak);
  Vector partition = zeros(), mass = zeros(), agreement = zeros();
  for (Index i = 0; i < width; ++i) {
    const Vector shifted = hn::Sub(scores.column(i), peak), power = exp_of_negative(shifted), share = share_of(i);
    scores.set_column(i, power);
    partition = hn::Add(partition, power);
    mass = hn::Add(mass, share);
    agreement = hn::Add(agreement, hn::IfThenZeroElse(hn::Eq(share, zeros()), hn::Mul(share, shifted)));
  }
  const Vector normalizer = hn::Div(mass, partition);
  for (Index i = 0; i < width; ++i) {
    scores.set_column(i, hn::Mul(hn::MulSub(scores.column(i), normalizer, share_of(i)), splat(scale)));
  }
  scores.write(x.gradient);
  return sum_of_lanes(hn::MulSub(mass, log(partition), agreement));
}

double cross_entropy(Index rows, Index width, LossOperands x, float weight) {
  const Index tiled = rows_in_tiles(rows, width);
  double total = 0;
  for (Index row = 0; row < tiled; row += lanes) total += tile_cross_entropy(width, x.from(row * width), weight / rows);
  for (Index row = tiled; row < rows; ++row) total += row_cross_entropy(width, x.from(row * width), weight / rows);
  return total / rows;
}

constexpr Index dice_columns = 32;

// For each of the first columns, 1 - (2 sum(p t) + 1) / (sum(p) + sum(t) + 1), times the rows that count.
double columns_dice(Index rows, Index width, Index columns, LossOperands x, float scale) {
  std::array<double, dice_columns> both{}, either{}, counted{};
  for (Index at = 0; at < rows * width; at += width) {
    for (Index i = 0; i < columns; ++i) {
      const float p = x.prediction[at + i], t = x.target[at + i];
      if (t < x.least_target) continue;
      both[i] += p * t;
      either[i] += p + t;
      ++counted[i];
    }
  }
  double total = 0;
  std::array<float, dice_columns> slope_at_zero{}, gain{};
  for (Index i = 0; i < columns; ++i) {
    const double overlap = (2 * both[i] + 1) / (either[i] + 1), step = scale * counted[i] / (either[i] + 1);
    total += counted[i] * (1 - overlap);
    slope_at_zero[i] = static_cast<float>(step * overlap);
    gain[i] = static_cast<float>(2 * step);
  }
  for (Index at = 0; at < rows * width; at += width) {
    for (Index i = 0; i < columns; ++i) {
      const float t = x.target[at + i];
      x.gradient[at + i] = t < x.least_target ? 0 : slope_at_zero[i] - gain[i] * t;
    }
  }
  return total;
}

double dice(Index rows, Index width, LossOperands x, float weight) {
  double total = 0;
  for (Index first = 0; first < width; first += dice_columns) {
    total += columns_dice(rows, width, std::min(dice_columns, width - first), x.from(first), weight / (rows * width));
  }
  return total / (rows * width);
}

double run_loss(Loss kind, Index rows, Index width, const float* prediction, const float* target, float weight,
                float* gradient, bool skips_ignored) {
  const Index count = rows * width;
  if (count == 0) return 0;
  const LossOperands x{prediction, target, gradient, skips_ignored ? least_probability : -infinity};
  switch (kind) {
    case Loss::MeanSquaredError: return mean_penalty<squared_error>(count, x, weight);
    case Loss::MeanAbsoluteError: return mean_penalty<absolute_error>(count, x, weight);
    case Loss::Huber: return mean_penalty<huber>(count, x, weight);
    case Loss::BinaryCrossEntropy: return mean_penalty<binary_cross_entropy>(count, x, weight);
    case Loss::Focal: return mean_penalty<focal>(count, x, weight);
    case Loss::Dice: return dice(rows, width, x, weight);
    case Loss::CrossEntropy: break;
  }
  return cross_entropy(rows, width, x, weight);
}

// Of each row of a tile: its first largest element.
struct RowPeaks {
  Vector value;
  Vector place;
};

HWY_INLINE RowPeaks tile_peaks(Index width, const float* rows) {
  const RowTile tile(rows, width);
  RowPeaks peaks{splat(-infinity), zeros()};
  for (Index i = 0; i < width; ++i) {
    const Vector value = tile.column(i);
    const auto is_larger = hn::Gt(value, peaks.value);
    peaks = {hn::IfThenElse(is_larger, value, peaks.value),
             hn::IfThenElse(is_larger, splat(static_cast<float>(i)), peaks.place)};
  }
  return peaks;
}

Index categorical_hits(Index rows, Index width, const float* prediction, const float* target) {
  const Index tiled = rows_in_tiles(rows, width);
  Index hits = 0;
  for (Index at = 0; at < tiled * width; at += lanes * width) {
    const RowPeaks got = tile_peaks(width, prediction + at), wanted = tile_peaks(width, target + at);
    const auto counts = hn::Gt(wanted.value, splat(least_probability));
    hits += static_cast<Index>(hn::CountTrue(floats, hn::And(counts, hn::Eq(got.place, wanted.place))));
  }
  for (Index at = tiled * width; at < rows * width; at += width) {
    const float *got = prediction + at, *wanted = target + at, *label = std::max_element(wanted, wanted + width);
    hits += *label > least_probability && std::max_element(got, got + width) - got == label - wanted;
  }
  return hits;
}

double binary_hits(Index count, float threshold, const float* prediction, const float* target) {
  return sum_over(count, [&](Index i, auto access) CIRCLET_INLINED {
    const Vector wanted = access.load(target + i);
    const auto differ = hn::Xor(hn::Gt(access.load(prediction + i), splat(threshold)), hn::Gt(wanted, splat(0.5F)));
    return where_counted(hn::IfThenZeroElse(differ, splat(1)), wanted, least_probability);
  });
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_loss);
HWY_EXPORT(categorical_hits);
HWY_EXPORT(binary_hits);

double loss(Loss kind, Index rows, Index width, const float* prediction, const float* target, float weight,
            float* gradient, bool skips_ignored) {
  return HWY_DYNAMIC_DISPATCH(run_loss)(kind, rows, width, prediction, target, weight, gradient, skips_ignored);
}

double categorical_accuracy(Index rows, Index width, const float* prediction, const float* target) {
  const Index hits = HWY_DYNAMIC_DISPATCH(categorical_hits)(rows, width, prediction, target);
  return static_cast<double>(hits) / std::max<Index>(rows, 1);
}

double binary_accuracy(Index count, float threshold, const float* prediction, const float* target) {
  return HWY_DYNAMIC_DISPATCH(binary_hits)(count, threshold, prediction, target) / std::max<Index>(count, 1);
}

}  // namespace circlet::kernels
#endif
