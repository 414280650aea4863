#include <cmath>

#include "model/quant_params.h"
#include "ops/elementwise.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/complex.h"
#include "primitives/constant.h"
#include "primitives/narrowing.h"

namespace circlet {
namespace {

// The tensors' types decide: converters often leave CastOptions out.
void configure_cast(Op& op) {
  require_number(op.input(0));
  require_number(op.output());
  op.set_shape(op.input(0).shape);
}

// As in LiteRT: it truncates and saturates, and NaN becomes the highest integer.
Value integer_of(Value real, TensorType type) {
  const Value is_number = binary(kernels::Binary::Equal, real, real);
  const Value whole = convert(select(is_number, real, scalar(real, INFINITY)), Element::Integer);
  if (type == TensorType::Int64) return whole;
  const auto [least, most] = code_range(type);
  const Value from_least = maximum(whole, scalar(whole, static_cast<double>(least)));
  return type == TensorType::UInt64 ? from_least : minimum(from_least, scalar(whole, static_cast<double>(most)));
}

void lower_cast(Lowering& op) {
  Value x = op.value(0);
  TensorType from = op.input(0).type();
  const TensorType to = op.output().type();
  if (to == from || (is_complex(from) && is_complex(to))) return op.set(x);
  if (is_complex(to)) return op.set(complex_of(convert(x, Element::Real), zeros(op.graph(), x.shape())));
  if (is_complex(from)) {
    // As in LiteRT, the imaginary part is dropped.
    x = part_of(x, ComplexPart::Real);
    from = part_type(from);
  }
  if (to == TensorType::Bool) return op.set(binary(kernels::Binary::NotEqual, x, scalar(x, 0)));
  if (is_float(from) && is_integer(to)) return op.set(integer_of(x, to));
  const Value converted = convert(x, element_of(to));
  op.set(from == TensorType::Bool ? converted : narrowed(converted, to));
}

// Evenly spaced values, one of which is zero.
struct Levels {
  kernels::Clamp range;
  float step = 0;
};

Levels levels_of(const Op& op) {
  const Index bits = op.options().integer("num_bits");
  require(bits >= 2 && bits <= 16, Code::BadOption, "num_bits is {}; expected 2 to 16", bits);
  const auto min = static_cast<float>(op.options().real("min"));
  const auto max = static_cast<float>(op.options().real("max"));
  const auto steps = static_cast<float>((1 << bits) - (op.options().flag("narrow_range") ? 2 : 1));
  const float step = (max - min) / steps;
  require(step > 0 && std::isnormal(step), Code::BadOption, "min is {} and max is {}; expected a finite range", min,
          max);
  const float below_zero = std::round(std::clamp(-min / step, 0.0F, steps));
  return {{-below_zero * step, (steps - below_zero) * step}, step};
}

void configure_fake_quant(Op& op) {
  configure_real_function(op);
  levels_of(op);
}

void lower_fake_quant(Lowering& op) {
  const auto [range, step] = levels_of(op);
  const Value inside = clamp(op.value(0), range);
  const Value level = unary(kernels::Unary::Floor, affine(affine(inside, 1, -range.low), 1 / step, 0.5));
  // The second term is zero, and carries the gradient straight through the rounding.
  op.set(affine(level, step, range.low) + (inside - detached(inside)));
}

}  // namespace

Family conversion_operators() {
  return {
      {.type = "CAST",
       .configure = configure_cast,
       .lower = lower_cast,
       .quantization = {.recoding = Recoding::Cast, .pins_scales = true},
       .on_complex = OnComplex::Whole},
      {.type = "FAKE_QUANT",
       .options = "FakeQuantOptions",
       .configure = configure_fake_quant,
       .lower = lower_fake_quant,
       .quantization = {.recoding = Recoding::FakeQuantize}},
  };
}

}  // namespace circlet
