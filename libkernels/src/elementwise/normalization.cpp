#include "kernels/normalization.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/normalization.cpp"
#include <hwy/foreach_target.h>

#include "simd/arrays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Each sweep over a row waits for the sum of the one before it. Sweeping several rows in turn hides that wait, and they
// stay in the first cache meanwhile.
constexpr Index rows_in_turn = 4;

// Stores the epilogue of value(column, access) over the row that starts at element `first`.
template <class Value>
HWY_INLINE void finish_row(Index first, Index width, const Epilogue& epilogue, float* out, Value value) {
  const float* bias = epilogue.bias;
  const float* addend = epilogue.addend;
  const float* gate = epilogue.gate;
  const bool is_bounded = gate != nullptr || epilogue.clamp.active();
  sweep(width, [&](Index i, auto access) CIRCLET_INLINED {
    Vector result = value(i, access);
    if (bias != nullptr) result = hn::Add(result, access.load(bias + i));
    if (addend != nullptr) result = hn::Add(result, access.load(addend + first + i));
    if (is_bounded) {
      result = clamped(result, splat(epilogue.clamp.low), splat(epilogue.clamp.high));
      if (gate != nullptr) {
        result = gated(result, access.load(gate + first + i), splat(epilogue.open.low), splat(epilogue.open.high));
      }
    }
    access.store(result, out + first + i);
  });
}

template <class Access>
HWY_INLINE Vector times_scale(Vector value, const float* scale, Index column, Access access) {
  return scale == nullptr ? value : hn::Mul(value, access.load(scale + column));
}

// The variance is summed about the mean, so a large mean costs it no precision.
void run_row_moments(const Normalization& norm, Index rows, const float* x, Moments* moments) {
  const Index width = norm.width;
  const double share = 1 / static_cast<double>(width);
  for (Index begin = 0; begin < rows; begin += rows_in_turn) {
    const Index end = std::min(rows, begin + rows_in_turn);
    for (Index row = begin; row < end; ++row) {
      const auto element = [&](Index i, auto access) CIRCLET_INLINED { return access.load(x + row * width + i); };
      moments[row].center = norm.centers ? static_cast<float>(sum_over(width, element) * share) : 0;
    }
    for (Index row = begin; row < end; ++row) {
      const Vector center = splat(moments[row].center);
      const double squares = sum_over(width, [&](Index i, auto access) CIRCLET_INLINED {
        const Vector distance = hn::Sub(access.load(x + row * width + i), center);
        return hn::Mul(distance, distance);
      });
      moments[row].inverse_deviation = 1 / std::sqrt(static_cast<float>(squares * share) + norm.epsilon);
    }
  }
}

void run_normalize(const Normalization& norm, Index rows, const float* x, const float* scale, float* y,
                   const Epilogue& epilogue) {
  const Index width = norm.width;
  Moments moments[rows_in_turn];
  for (Index begin = 0; begin < rows; begin += rows_in_turn) {
    const Index count = std::min(rows_in_turn, rows - begin);
    run_row_moments(norm, count, x + begin * width, moments);
    for (Index row = 0; row < count; ++row) {
      const Index first = (begin + row) * width;
      const Vector center = splat(moments[row].center), factor = splat(moments[row].inverse_deviation * norm.gain);
      finish_row(first, width, epilogue, y, [&](Index i, auto access) CIRCLET_INLINED {
        return times_scale(hn::Mul(hn::Sub(access.load(x + first + i), center), factor), scale, i, access);
      });
    }
  }
}

// With g = dy scale, d = x - center and r the inverse deviation: dx = gain r (g - mean(g) - d r^2 mean(g d)).
// Without centering, the term mean(g) is left out.
void run_normalize_gradient(const Normalization& norm, Index rows, const float* dy, const float* x,
                            const Moments* moments, const float* scale, float* dx, const Epilogue& epilogue) {
  const Index width = norm.width;
  const double share = 1 / static_cast<double>(width);
  const auto scaled_gradient = [=](Index row) CIRCLET_INLINED {
    return [=](Index i, auto access)
               CIRCLET_INLINED { return times_scale(access.load(dy + row * width + i), scale, i, access); };
  };
  const auto distance = [=](Index row) CIRCLET_INLINED {
    return [=, center = moments[row].center](Index i, auto access)
               CIRCLET_INLINED { return hn::Sub(access.load(x + row * width + i), splat(center)); };
  };
  float levels[rows_in_turn], slopes[rows_in_turn];
  for (Index begin = 0; begin < rows; begin += rows_in_turn) {
    const Index end = std::min(rows, begin + rows_in_turn);
    for (Index row = begin; row < end; ++row) {
      const auto g = scaled_gradient(row);
      const auto d = distance(row);
      const double products =
          sum_over(width, [&](Index i, auto access) CIRCLET_INLINED { return hn::Mul(g(i, access), d(i, access)); });
      const double r = moments[row].inverse_deviation;
      slopes[row - begin] = static_cast<float>(products * share * r * r);
      levels[row - begin] = norm.centers ? static_cast<float>(sum_over(width, g) * share) : 0;
    }
    for (Index row = begin; row < end; ++row) {
      const auto g = scaled_gradient(row);
      const auto d = distance(row);
      const Vector level = splat(levels[row - begin]), slope = splat(slopes[row - begin]);
      const Vector factor = splat(moments[row].inverse_deviation * norm.gain);
      finish_row(row * width, width, epilogue, dx, [&](Index i, auto access) CIRCLET_INLINED {
        return hn::Mul(hn::NegMulAdd(d(i, access), slope, hn::Sub(g(i, access), level)), factor);
      });
    }
  }
}

// In bands of rows, so that the operands stream through the cache once.
void run_add_scale_gradient(const Normalization& norm, Index rows, Range columns, const float* dy, const float* x,
                            const Moments* moments, float* sums) {
  constexpr Index band = 8;
  const Index width = norm.width;
  const Vector gain = splat(norm.gain);
  for (Index begin = 0; begin < rows; begin += band) {
    const Index end = std::min(rows, begin + band);
    sweep(columns, [&](Index i, auto access) CIRCLET_INLINED {
      Vector sum = zeros();
      for (Index row = begin; row < end; ++row) {
        const Vector distance = hn::Sub(access.load(x + row * width + i), splat(moments[row].center));
        const Vector normal = hn::Mul(distance, splat(moments[row].inverse_deviation));
        sum = hn::MulAdd(normal, access.load(dy + row * width + i), sum);
      }
      access.store(hn::MulAdd(sum, gain, access.load(sums + i)), sums + i);
    });
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_normalize);
HWY_EXPORT(run_row_moments);
HWY_EXPORT(run_normalize_gradient);
HWY_EXPORT(run_add_scale_gradient);

void normalize(const Normalization& norm, Index rows, const float* x, const float* scale, float* y,
               const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(run_normalize)(norm, rows, x, scale, y, epilogue);
}

void row_moments(const Normalization& norm, Index rows, const float* x, Moments* moments) {
  HWY_DYNAMIC_DISPATCH(run_row_moments)(norm, rows, x, moments);
}

void normalize_gradient(const Normalization& norm, Index rows, const float* dy, const float* x, const Moments* moments,
                        const float* scale, float* dx, const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(run_normalize_gradient)(norm, rows, dy, x, moments, scale, dx, epilogue);
}

void add_scale_gradient(const Normalization& norm, Index rows, Range columns, const float* dy, const float* x,
                        const Moments* moments, float* sums) {
  HWY_DYNAMIC_DISPATCH(run_add_scale_gradient)(norm, rows, columns, dy, x, moments, sums);
}

}  // namespace circlet::kernels
#endif
