#include "kernels/unary.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "elementwise/unary.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace circlet::kernels::HWY_NAMESPACE {
namespace {

// GELU's tanh form is x logistic(x (linear + cubic x^2)).
constexpr float gelu_linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr float gelu_cubic = gelu_linear * 0.044715F;

HWY_INLINE Vector gelu_tanh_gate(Vector x) {
  return logistic(hn::Mul(x, polynomial(hn::Mul(x, x), gelu_linear, gelu_cubic)));
}

HWY_INLINE Vector gelu_tanh_slope(Vector unbounded) {
  const Vector x = clamped(unbounded, splat(-20), splat(20));  // flat from here on, and x^3 stays finite
  const Vector gate = gelu_tanh_gate(x);
  const Vector inner = hn::Mul(x, polynomial(hn::Mul(x, x), gelu_linear, 3 * gelu_cubic));
  return hn::MulAdd(hn::Mul(gate, hn::Sub(splat(1), gate)), inner, gate);
}

HWY_INLINE Vector gelu_slope(Vector x) {
  const Normal normal = normal_at(x);
  return hn::MulAdd(x, normal.density, normal.cumulative);
}

HWY_INLINE Vector swish_slope(Vector argument) {
  const Vector gate = logistic(argument);
  return hn::MulAdd(hn::Mul(gate, hn::Sub(splat(1), gate)), argument, gate);
}

HWY_INLINE Vector hard_swish(Vector x) {
  return hn::Mul(x, hn::Mul(clamped(hn::Add(x, splat(3)), zeros(), splat(6)), splat(1.0F / 6)));
}

HWY_INLINE Vector hard_swish_slope(Vector x) {
  const Vector between = polynomial(x, 0.5F, 1.0F / 3);
  return hn::IfThenZeroElse(hn::Le(x, splat(-3)), hn::IfThenElse(hn::Ge(x, splat(3)), splat(1), between));
}

HWY_INLINE Vector if_positive(Vector x, Vector yes, Vector no) { return hn::IfThenElse(hn::Gt(x, zeros()), yes, no); }

// From 2^23 on every float is whole, so adding that much rounds, with halves to even.
HWY_INLINE Vector round_to_even(Vector x) {
  const Vector whole = splat(1 << mantissa_bits), size = hn::Abs(x);
  return hn::IfThenElse(hn::Lt(size, whole), hn::CopySign(hn::Sub(hn::Add(size, whole), whole), x), x);
}

void run_unary(const Unary& unary, Index count, const float* in, float* out) {
  const Vector a = splat(unary.a), b = splat(unary.b);
  const auto map = [=](auto function) CIRCLET_INLINED {
    sweep(count, [&](Index i, auto access) CIRCLET_INLINED { access.store(function(access.load(in + i)), out + i); });
  };
  switch (unary.function) {
    case Unary::Clamp: return map([&](Vector x) CIRCLET_INLINED { return clamped(x, a, b); });
    case Unary::Affine: return map([&](Vector x) CIRCLET_INLINED { return hn::MulAdd(a, x, b); });
    case Unary::LeakyRelu: return map([&](Vector x) CIRCLET_INLINED { return if_positive(x, x, hn::Mul(a, x)); });
    case Unary::Tanh: return map([](Vector x) CIRCLET_INLINED { return tanh(x); });
    case Unary::Logistic: return map([](Vector x) CIRCLET_INLINED { return logistic(x); });
    case Unary::Elu: return map([](Vector x) CIRCLET_INLINED { return if_positive(x, x, expm1_of_negative(x)); });
    case Unary::Gelu: return map([](Vector x) CIRCLET_INLINED { return hn::Mul(x, normal_at(x).cumulative); });
    case Unary::GeluTanh: return map([](Vector x) CIRCLET_INLINED { return hn::Mul(x, gelu_tanh_gate(x)); });
    case Unary::HardSwish: return map([](Vector x) CIRCLET_INLINED { return hard_swish(x); });
    case Unary::Swish: return map([&](Vector x) CIRCLET_INLINED { return hn::Mul(x, logistic(hn::Mul(a, x))); });
    case Unary::Exp: return map([](Vector x) CIRCLET_INLINED { return exp(x); });
    case Unary::Log: return map([](Vector x) CIRCLET_INLINED { return log(x); });
    case Unary::Sqrt: return map([](Vector x) CIRCLET_INLINED { return hn::Sqrt(x); });
    case Unary::Rsqrt: return map([](Vector x) CIRCLET_INLINED { return hn::Div(splat(1), hn::Sqrt(x)); });
    case Unary::Square: return map([](Vector x) CIRCLET_INLINED { return hn::Mul(x, x); });
    case Unary::Abs: return map([](Vector x) CIRCLET_INLINED { return hn::Abs(x); });
    case Unary::Floor: return map([](Vector x) CIRCLET_INLINED { return hn::Floor(x); });
    case Unary::Ceil: return map([](Vector x) CIRCLET_INLINED { return hn::Ceil(x); });
    case Unary::Round: return map([](Vector x) CIRCLET_INLINED { return round_to_even(x); });
    case Unary::Sign: return map([](Vector x) CIRCLET_INLINED { return sign(x); });
    case Unary::Sin: std::transform(in, in + count, out, sinf); return;
    case Unary::Cos: std::transform(in, in + count, out, cosf); return;
  }
}

// A slope is a function of x or of y, as saved_for_gradient() says.
void run_unary_gradient(const Unary& unary, Index count, const float* saved, const float* dy, float* dx) {
  const Vector a = splat(unary.a), b = splat(unary.b), one = splat(1);
  const auto times = [=](auto slope) CIRCLET_INLINED {
    sweep(count, [&](Index i, auto access) CIRCLET_INLINED {
      access.store(hn::Mul(access.load(dy + i), slope(access.load(saved + i))), dx + i);
    });
  };
  switch (unary.function) {
    case Unary::Clamp:
      return sweep(count, [&](Index i, auto access) CIRCLET_INLINED {
        access.store(gated(access.load(dy + i), access.load(saved + i), a, b), dx + i);
      });
    case Unary::Affine: return run_unary({Unary::Affine, unary.a, 0}, count, dy, dx);
    case Unary::LeakyRelu: return times([&](Vector x_or_y) CIRCLET_INLINED { return if_positive(x_or_y, one, a); });
    case Unary::Tanh: return times([&](Vector y) CIRCLET_INLINED { return hn::NegMulAdd(y, y, one); });
    case Unary::Logistic: return times([&](Vector y) CIRCLET_INLINED { return hn::Mul(y, hn::Sub(one, y)); });
    case Unary::Elu: return times([&](Vector y) CIRCLET_INLINED { return if_positive(y, one, hn::Add(y, one)); });
    case Unary::Gelu: return times([](Vector x) CIRCLET_INLINED { return gelu_slope(x); });
    case Unary::GeluTanh: return times([](Vector x) CIRCLET_INLINED { return gelu_tanh_slope(x); });
    case Unary::HardSwish: return times([](Vector x) CIRCLET_INLINED { return hard_swish_slope(x); });
    case Unary::Swish: return times([&](Vector x) CIRCLET_INLINED { return swish_slope(hn::Mul(a, x)); });
    case Unary::Exp: return times([](Vector y) CIRCLET_INLINED { return y; });
    case Unary::Log: return times([&](Vector x) CIRCLET_INLINED { return hn::Div(one, x); });
    case Unary::Sqrt: return times([](Vector y) CIRCLET_INLINED { return hn::Div(splat(0.5F), y); });
    case Unary::Rsqrt:
      return times([](Vector y) CIRCLET_INLINED { return hn::Mul(hn::Mul(y, splat(-0.5F)), hn::Mul(y, y)); });
    case Unary::Square: return times([](Vector x) CIRCLET_INLINED { return hn::Add(x, x); });
    case Unary::Abs: return times([](Vector x) CIRCLET_INLINED { return sign(x); });
    case Unary::Sin:
      for (Index i = 0; i < count; ++i) dx[i] = dy[i] * std::cos(saved[i]);
      return;
    case Unary::Cos:
      for (Index i = 0; i < count; ++i) dx[i] = -dy[i] * std::sin(saved[i]);
      return;
    case Unary::Floor:
    case Unary::Ceil:
    case Unary::Round:
    case Unary::Sign: std::fill_n(dx, count, 0.0F); return;
  }
}

}  // namespace
}  // namespace circlet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace circlet::kernels {

HWY_EXPORT(run_unary);
HWY_EXPORT(run_unary_gradient);

Saved saved_for_gradient(const Unary& unary) {
  switch (unary.function) {
    case Unary::Affine:
    case Unary::Floor:
    case Unary::Ceil:
    case Unary::Round:
    case Unary::Sign: return Saved::Nothing;
    case Unary::Clamp:
    case Unary::Tanh:
    case Unary::Logistic:
    case Unary::Elu:
    case Unary::Exp:
    case Unary::Sqrt:
    case Unary::Rsqrt: return Saved::Output;
    // A negative slope makes the outputs of both sides positive.
    case Unary::LeakyRelu: return unary.a >= 0 ? Saved::Output : Saved::Input;
    default: return Saved::Input;
  }
}

void unary(const Unary& unary, Index count, const float* x, float* y) {
  HWY_DYNAMIC_DISPATCH(run_unary)(unary, count, x, y);
}

void unary_gradient(const Unary& unary, Index count, const float* saved, const float* dy, float* dx) {
  HWY_DYNAMIC_DISPATCH(run_unary_gradient)(unary, count, saved, dy, dx);
}

}  // namespace circlet::kernels
#endif
