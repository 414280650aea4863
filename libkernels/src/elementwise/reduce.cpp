#include "kernels/reduce.h"

#include <cmath>

#include "simd/integer_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/reduce.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"
#include "simd/operand-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

struct Sum {
  static constexpr float identity = 0;
  static HWY_INLINE Vector of(Vector a, Vector b) { return hn::Add(a, b); }
  static HWY_INLINE float of(float a, float b) { return a + b; }
};

struct Product {
  static constexpr float identity = 1;
  static HWY_INLINE Vector of(Vector a, Vector b) { return hn::Mul(a, b); }
  static HWY_INLINE float of(float a, float b) { return a * b; }
};

struct Maximum {
  static constexpr float identity = -infinity;
  static HWY_INLINE Vector of(Vector a, Vector b) { return maximum(a, b); }
  static HWY_INLINE float of(float a, float b) { return b > a || std::isnan(b) ? b : a; }
};

struct Minimum {
  static constexpr float identity = infinity;
  static HWY_INLINE Vector of(Vector a, Vector b) { return minimum(a, b); }
  static HWY_INLINE float of(float a, float b) { return b < a || std::isnan(b) ? b : a; }
};

// Reads like an Operand.
template <bool RepeatedA, bool RepeatedB>
struct Products {
  Operand<RepeatedA> a;
  Operand<RepeatedB> b;

  template <class Access>
  HWY_INLINE Vector at(Index row, Index column, Access access) const {
    return hn::Mul(a.at(row, column, access), b.at(row, column, access));
  }
  HWY_INLINE bool is_flat(Index columns) const { return a.is_flat(columns) && b.is_flat(columns); }
};

// Combines term(i) over the range, four at a time so that the operations overlap.
template <class Op, class Term>
HWY_INLINE Vector fold(Range range, Term term) {
  Vector result = splat(Op::identity);
  Index i = range.begin;
  for (; i + 4 <= range.end; i += 4) {
    result = Op::of(result, Op::of(Op::of(term(i), term(i + 1)), Op::of(term(i + 2), term(i + 3))));
  }
  for (; i < range.end; ++i) result = Op::of(result, term(i));
  return result;
}

// Lane l of the result combines the row's elements l, l + lanes, ...
template <class Op, class Source>
HWY_INLINE Vector fold_row(Source in, Index row, Index count) {
  constexpr Index run = 256;  // vectors; partial results keep long sums precise
  const Index whole = count / lanes;
  const FirstLanes rest{count - whole * lanes};
  Vector result = splat(Op::identity);
  if (rest.count > 0) result = rest.padded(in.at(row, whole * lanes, rest), result);
  for (Index begin = 0; begin < whole; begin += run) {
    result = Op::of(result, fold<Op>({begin, std::min(whole, begin + run)},
                                     [&](Index i) CIRCLET_INLINED { return in.at(row, i * lanes, AllLanes{}); }));
  }
  return result;
}

// Combines lane l into out[l % columns], where `columns` divides the lanes.
template <class Op>
HWY_INLINE void fold_lanes(Vector value, Index columns, float* out) {
  if (std::is_same_v<Op, Sum> && columns == 1) {
    *out += sum_of_lanes(value);
    return;
  }
  float values[lanes];
  store(value, values);
  for (Index lane = 0; lane < lanes; ++lane)
    out[lane & (columns - 1)] = Op::of(out[lane & (columns - 1)], values[lane]);
}

// All rows meet in one row of the output. They go in bands, so that the input streams through the cache once.
template <class Op, class Source>
HWY_INLINE void reduce_columns(Index rows, Index columns, float* out, Source in) {
  if (columns < lanes && lanes % columns == 0 && in.is_flat(columns)) {
    return fold_lanes<Op>(fold_row<Op>(in, 0, rows * columns), columns, out);
  }
  const Index band = std::max<Index>(8, 2048 / columns / 4 * 4);
  for (Index begin = 0; begin < rows; begin += band) {
    sweep(columns, [&](Index i, auto access) CIRCLET_INLINED {
      const Vector partial = fold<Op>({begin, std::min(rows, begin + band)},
                                      [&](Index row) CIRCLET_INLINED { return in.at(row, i, access); });
      access.store(Op::of(access.load(out + i), partial), out + i);
    });
  }
}

template <class Op, class Source>
HWY_INLINE void reduce_plane(const Planes& plane, float* out, Source in) {
  const Index rows = plane.rows.extent, columns = plane.columns.extent, row_stride = plane.rows.stride[0];
  float* first = out + plane.offset[0];
  if (plane.columns.stride[0] == 0) {
    for (Index row = 0; row < rows; ++row) fold_lanes<Op>(fold_row<Op>(in, row, columns), 1, first + row * row_stride);
  } else if (row_stride == 0 && rows > 1) {
    reduce_columns<Op>(rows, columns, first, in);
  } else {
    for (Index row = 0; row < rows; ++row) {
      float* to = first + row * row_stride;
      sweep(columns, [&](Index i, auto access)
                         CIRCLET_INLINED { access.store(Op::of(access.load(to + i), in.at(row, i, access)), to + i); });
    }
  }
}

bool suits_vectors(const Loop& loop, int operand) {
  return innermost_stride(loop, operand) == 0 || innermost_stride(loop, operand) == 1;
}

template <class Op>
HWY_NOINLINE void reduce_with(const Loop& loop, float* out, const float* in) {
  if (!suits_vectors(loop, 0) || !suits_vectors(loop, 1)) {
    return for_each_element(loop,
                            [=](const Loop::PerOperand& at) HWY_ATTR { out[at[0]] = Op::of(out[at[0]], in[at[1]]); });
  }
  with_repetition(loop, 1, [&](auto repeated) HWY_ATTR {
    for (Planes plane(loop); plane.valid(); plane.next()) {
      reduce_plane<Op>(plane, out, Operand<decltype(repeated)::value>(plane, 1, in));
    }
  });
}

void run_reduce(Reduction reduction, const Loop& loop, float* out, const float* in) {
  switch (reduction) {
    case Reduction::Sum: return reduce_with<Sum>(loop, out, in);
    case Reduction::Product: return reduce_with<Product>(loop, out, in);
    case Reduction::Maximum: return reduce_with<Maximum>(loop, out, in);
    case Reduction::Minimum: return reduce_with<Minimum>(loop, out, in);
  }
}

void run_sum_products(const Loop& loop, float* out, const float* a, const float* b) {
  with_repetition(loop, 1, [&](auto repeated_a) HWY_ATTR {
    with_repetition(loop, 2, [&](auto repeated_b) HWY_ATTR {
      using Source = Products<decltype(repeated_a)::value, decltype(repeated_b)::value>;
      for (Planes plane(loop); plane.valid(); plane.next()) {
        reduce_plane<Sum>(plane, out, Source{{plane, 1, a}, {plane, 2, b}});
      }
    });
  });
}

double run_sum_of_squares(const float* const* addends, int arrays, Index first, Index count) {
  const double total = sum_over(count, [=](Index i, auto access) CIRCLET_INLINED {
    const Vector sum = load_sum(access, addends, arrays, first + i);
    return hn::Mul(sum, sum);
  });
  if (!std::isinf(total)) return total;
  // Squares overflow a float long before the gradients do, and clipping is there for just such steps.
  double wide_total = 0;
  for (Index i = first; i < first + count; ++i) {
    double sum = 0;
    for (int a = 0; a < arrays; ++a) sum += addends[a][i];
    wide_total += sum * sum;
  }
  return wide_total;
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_reduce);
HWY_EXPORT(run_sum_products);
HWY_EXPORT(run_sum_of_squares);

void reduce(Reduction reduction, const Loop& loop, float* out, const float* in) {
  HWY_DYNAMIC_DISPATCH(run_reduce)(reduction, loop, out, in);
}

void reduce(Reduction reduction, const Loop& loop, std::int64_t* out, const std::int64_t* in) {
  for_each_element(loop, [=](const Loop::PerOperand& at) {
    std::int64_t& result = out[at[0]];
    switch (reduction) {
      case Reduction::Sum: result = wrapping::add(result, in[at[1]]); break;
      case Reduction::Product: result = wrapping::multiply(result, in[at[1]]); break;
      case Reduction::Maximum: result = std::max(result, in[at[1]]); break;
      case Reduction::Minimum: result = std::min(result, in[at[1]]); break;
    }
  });
}

void sum_products(const Loop& loop, float* out, const float* a, const float* b) {
  HWY_DYNAMIC_DISPATCH(run_sum_products)(loop, out, a, b);
}

double sum_of_squares(const float* const* addends, int arrays, Index first, Index count) {
  return HWY_DYNAMIC_DISPATCH(run_sum_of_squares)(addends, arrays, first, count);
}

}  // namespace circlet::kernels
#endif
