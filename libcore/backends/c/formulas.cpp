#include "backends/c/formulas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace circlet::c {
namespace {

template <class... Arguments>
std::string applied(Site& site, std::string_view routine, const Arguments&... arguments) {
  return fmt::format("{}({})", site.routine(routine), fmt::join(std::vector<std::string>{arguments...}, ", "));
}

std::string real_formula(Site& site, kernels::Binary function, const std::string& a, const std::string& b) {
  using enum kernels::Binary;
  switch (function) {
    case Add: return fmt::format("{} + {}", a, b);
    case Subtract: return fmt::format("{} - {}", a, b);
    case Multiply: return fmt::format("{} * {}", a, b);
    case Divide: return fmt::format("{} / {}", a, b);
    case SquaredDifference: return fmt::format("({0} - {1}) * ({0} - {1})", a, b);
    case Maximum: return applied(site, "larger_or_nan", a, b);
    case Minimum: return applied(site, "smaller_or_nan", a, b);
    case Power: return fmt::format("powf({}, {})", a, b);
    case FloorDivide: return fmt::format("floorf({} / {})", a, b);
    case FloorModulo: return applied(site, "floor_modulo", a, b);
    default: return fmt::format("atan2f({}, {})", a, b);
  }
}

std::string integer_formula(Site& site, kernels::Binary function, const std::string& a, const std::string& b) {
  using enum kernels::Binary;
  switch (function) {
    case Add: return applied(site, "int64_add", a, b);
    case Subtract: return applied(site, "int64_subtract", a, b);
    case Multiply: return applied(site, "int64_multiply", a, b);
    case Divide: return applied(site, "int64_divide", a, b);
    case SquaredDifference: return applied(site, "int64_power", applied(site, "int64_subtract", a, b), "2");
    case Maximum: return fmt::format("{1} > {0} ? {1} : {0}", a, b);
    case Minimum: return fmt::format("{1} < {0} ? {1} : {0}", a, b);
    case Power: return applied(site, "int64_power", a, b);
    case FloorDivide: return applied(site, "int64_floor_divide", a, b);
    case FloorModulo: return applied(site, "int64_floor_modulo", a, b);
    default: fail(Code::Internal, "integers have no arc tangent");
  }
}

std::string affine_formula(const std::string& x, float factor, float shift) {
  const std::string scaled = factor == 1 ? x : fmt::format("{} * {}", literal(factor), x);
  return shift == 0 ? scaled : fmt::format("{} + {}", scaled, literal(shift));
}

}  // namespace

std::string clamp_formula(Site& site, kernels::Clamp clamp, std::string value) {
  constexpr kernels::Clamp unbounded;
  if (clamp.low != unbounded.low) value = applied(site, "not_below", value, literal(clamp.low));
  if (clamp.high != unbounded.high) value = applied(site, "not_above", value, literal(clamp.high));
  return value;
}

std::string unary_formula(Site& site, const kernels::Unary& unary, const std::string& x) {
  using enum kernels::Unary::Function;
  switch (unary.function) {
    case Clamp: return clamp_formula(site, {unary.a, unary.b}, x);
    case Affine: return affine_formula(x, unary.a, unary.b);
    case LeakyRelu: return fmt::format("{0} > 0 ? {0} : {1} * {0}", x, literal(unary.a));
    case Tanh: return fmt::format("tanhf({})", x);
    case Logistic: return applied(site, "logistic_of", x);
    case Elu: return fmt::format("{0} > 0 ? {0} : expm1f({0})", x);
    case Gelu: return fmt::format("{} * {}", x, applied(site, "gelu_gate", x));
    case GeluTanh: return fmt::format("{} * {}", x, applied(site, "gelu_tanh_gate", x));
    case HardSwish: return applied(site, "hard_swish", x);
    case Swish: return fmt::format("{} * {}", x, applied(site, "logistic_of", affine_formula(x, unary.a, 0)));
    case Exp: return fmt::format("expf({})", x);
    case Log: return fmt::format("logf({})", x);
    case Sqrt: return fmt::format("sqrtf({})", x);
    case Rsqrt: return fmt::format("1 / sqrtf({})", x);
    case Square: return fmt::format("{0} * {0}", x);
    case Abs: return fmt::format("fabsf({})", x);
    case Sin: return fmt::format("sinf({})", x);
    case Cos: return fmt::format("cosf({})", x);
    case Floor: return fmt::format("floorf({})", x);
    case Ceil: return fmt::format("ceilf({})", x);
    case Round: return fmt::format("rintf({})", x);
    case Sign: break;
  }
  return applied(site, "sign_of", x);
}

std::string gradient_formula(Site& site, const kernels::Unary& unary, const std::string& dy, const std::string& saved) {
  using enum kernels::Unary::Function;
  const auto times = [&](const std::string& slope) { return fmt::format("{} * {}", dy, slope); };
  switch (unary.function) {
    case Clamp: return fmt::format("{0} <= {1} || {0} >= {2} ? 0 : {3}", saved, literal(unary.a), literal(unary.b), dy);
    case Affine: return affine_formula(dy, unary.a, 0);
    case LeakyRelu: return fmt::format("{0} > 0 ? {1} : {2} * {1}", saved, dy, literal(unary.a));
    case Tanh: return times(fmt::format("(1 - {0} * {0})", saved));
    case Logistic: return times(fmt::format("({0} * (1 - {0}))", saved));
    case Elu: return times(fmt::format("({0} > 0 ? 1 : {0} + 1)", saved));
    case Gelu: return times(applied(site, "gelu_slope", saved));
    case GeluTanh: return times(applied(site, "gelu_tanh_slope", saved));
    case HardSwish: return times(applied(site, "hard_swish_slope", saved));
    case Swish: return times(applied(site, "swish_slope", affine_formula(saved, unary.a, 0)));
    case Exp: return times(saved);
    case Log: return fmt::format("{} / {}", dy, saved);
    case Sqrt: return times(fmt::format("(0.5f / {})", saved));
    case Rsqrt: return times(fmt::format("(-0.5f * {0} * {0} * {0})", saved));
    case Square: return times(fmt::format("(2 * {})", saved));
    case Abs: return times(applied(site, "sign_of", saved));
    case Sin: return times(fmt::format("cosf({})", saved));
    case Cos: return times(fmt::format("-sinf({})", saved));
    default: fail(Code::Internal, "a step function has no gradient");
  }
}

std::string binary_formula(Site& site, kernels::Binary function, const std::string& a, const std::string& b) {
  using enum kernels::Binary;
  switch (function) {
    case Equal: return fmt::format("{} == {}", a, b);
    case NotEqual: return fmt::format("{} != {}", a, b);
    case Less: return fmt::format("{} < {}", a, b);
    case LessEqual: return fmt::format("{} <= {}", a, b);
    default: break;
  }
  return (site.node.element == Element::Real ? real_formula : integer_formula)(site, function, a, b);
}

}  // namespace circlet::c
