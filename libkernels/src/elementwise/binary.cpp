#include "kernels/binary.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/binary.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"
#include "simd/operand-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// Stores value(row, column, access) over the output's present plane.
template <class Value>
HWY_INLINE void fill_plane(const Planes& plane, float* out, Value value) {
  const Index rows = plane.rows.extent, columns = plane.columns.extent, row_stride = plane.rows.stride[0];
  float* first = out + plane.offset[0];
  for (Index row = 0; row < rows; ++row) {
    float* to = first + row * row_stride;
    sweep(columns, [&](Index i, auto access) CIRCLET_INLINED { access.store(value(row, i, access), to + i); });
  }
}

struct Call {
  const Loop& loop;
  float* out;
  const float* a;
  const float* b;
  Clamp clamp;
};

template <auto Function, bool RepeatedA, bool RepeatedB>
HWY_NOINLINE void run_planes(const Call& call) {
  const Vector low = splat(call.clamp.low), high = splat(call.clamp.high);
  for (Planes plane(call.loop); plane.valid(); plane.next()) {
    const Operand<RepeatedA> a(plane, 1, call.a);
    const Operand<RepeatedB> b(plane, 2, call.b);
    fill_plane(plane, call.out, [&](Index row, Index i, auto access) CIRCLET_INLINED {
      return clamped(Function(a.at(row, i, access), b.at(row, i, access)), low, high);
    });
  }
}

template <auto Function>
void by_vectors(const Call& call) {
  with_repetition(call.loop, 1, [&](auto a) {
    with_repetition(call.loop, 2, [&](auto b) { run_planes<Function, decltype(a)::value, decltype(b)::value>(call); });
  });
}

void by_elements(const Call& call, float (*function)(float, float)) {
  for_each_element(call.loop, [&](const Loop::PerOperand& at) {
    call.out[at[0]] = std::clamp(function(call.a[at[1]], call.b[at[2]]), call.clamp.low, call.clamp.high);
  });
}

HWY_INLINE Vector add(Vector a, Vector b) { return hn::Add(a, b); }
HWY_INLINE Vector subtract(Vector a, Vector b) { return hn::Sub(a, b); }
HWY_INLINE Vector multiply(Vector a, Vector b) { return hn::Mul(a, b); }
HWY_INLINE Vector divide(Vector a, Vector b) { return hn::Div(a, b); }
HWY_INLINE Vector squared_difference(Vector a, Vector b) { return hn::Mul(hn::Sub(a, b), hn::Sub(a, b)); }
HWY_INLINE Vector equal(Vector a, Vector b) { return hn::IfThenElseZero(hn::Eq(a, b), splat(1)); }
HWY_INLINE Vector not_equal(Vector a, Vector b) { return hn::IfThenZeroElse(hn::Eq(a, b), splat(1)); }
HWY_INLINE Vector less(Vector a, Vector b) { return hn::IfThenElseZero(hn::Lt(a, b), splat(1)); }
HWY_INLINE Vector less_equal(Vector a, Vector b) { return hn::IfThenElseZero(hn::Le(a, b), splat(1)); }

float power(float a, float b) { return std::pow(a, b); }
float angle(float a, float b) { return std::atan2(a, b); }
float floor_divide(float a, float b) { return std::floor(a / b); }

float floor_modulo(float a, float b) {
  const float rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

void run_binary(Binary function, const Loop& loop, float* out, const float* a, const float* b, Clamp clamp) {
  const Call call{loop, out, a, b, clamp};
  switch (function) {
    case Binary::Add: return by_vectors<add>(call);
    case Binary::Subtract: return by_vectors<subtract>(call);
    case Binary::Multiply: return by_vectors<multiply>(call);
    case Binary::Divide: return by_vectors<divide>(call);
    case Binary::SquaredDifference: return by_vectors<squared_difference>(call);
    case Binary::Maximum: return by_vectors<maximum>(call);
    case Binary::Minimum: return by_vectors<minimum>(call);
    case Binary::Equal: return by_vectors<equal>(call);
    case Binary::NotEqual: return by_vectors<not_equal>(call);
    case Binary::Less: return by_vectors<less>(call);
    case Binary::LessEqual: return by_vectors<less_equal>(call);
    case Binary::Power: return by_elements(call, power);
    case Binary::FloorDivide: return by_elements(call, floor_divide);
    case Binary::FloorModulo: return by_elements(call, floor_modulo);
    case Binary::Atan2: return by_elements(call, angle);
  }
}

void run_select(const Loop& loop, float* out, const float* condition, const float* a, const float* b) {
  for (Planes plane(loop); plane.valid(); plane.next()) {
    fill_plane(plane, out, [&](Index row, Index i, auto access) CIRCLET_INLINED {
      const auto read = [&](int p, const float* data) CIRCLET_INLINED {
        return plane.columns.stride[p] == 0 ? Operand<true>(plane, p, data).at(row, i, access)
                                            : Operand<false>(plane, p, data).at(row, i, access);
      };
      return hn::IfThenElse(hn::Eq(read(1, condition), zeros()), read(3, b), read(2, a));
    });
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_binary);
HWY_EXPORT(run_select);

void binary(Binary function, const Loop& loop, float* out, const float* a, const float* b, Clamp clamp) {
  HWY_DYNAMIC_DISPATCH(run_binary)(function, loop, out, a, b, clamp);
}

void select(const Loop& loop, float* out, const float* condition, const float* a, const float* b) {
  HWY_DYNAMIC_DISPATCH(run_select)(loop, out, condition, a, b);
}

}  // namespace circlet::kernels
#endif
