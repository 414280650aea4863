#include "ops/elementwise.h"
#include "ops/registry.h"
#include "primitives/binary.h"

namespace circlet {
namespace {

using Function = kernels::Unary::Function;

Value absolute(Value x) { return x.is_real() ? unary(Function::Abs, x) : maximum(x, -x); }
Value negative(Value x) { return -x; }
Value sign(Value x) { return x.is_real() ? unary(Function::Sign, x) : clamp(x, {-1, 1}); }

// A function that plain integers have too.
template <Value (*function)(Value)>
OperatorDefinition number_function(std::string_view type, const QuantizationFacts& quantization = {}) {
  return {.type = type,
          .configure = configure_number_function,
          .lower = [](Lowering& op) { op.set(function(op.value(0))); },
          .has_gradient = function != sign,
          .quantization = quantization};
}

}  // namespace

Family math_operators() {
  return {
      number_function<absolute>("ABS", {.can_overflow = true,
                                        .int8 = IntegerKernel{.version = 2, .release = "2.4.0"},
                                        .int16 = IntegerKernel{.version = 3, .release = "2.5.0"}}),
      number_function<negative>("NEG", {.can_overflow = true}),
      number_function<sign>("SIGN"),
      number_function<square>("SQUARE", {.can_overflow = true}),
      real_function<Function::Sqrt>("SQRT", {.passes_on_errors = true}),
      real_function<Function::Rsqrt>("RSQRT", {.delicate_inputs = {0}}),
      real_function<Function::Exp>("EXP"),
      real_function<Function::Log>("LOG", {.delicate_inputs = {0}}),
      real_function<Function::Sin>("SIN"),
      real_function<Function::Cos>("COS"),
      real_function<Function::Floor>("FLOOR", {.delicate_inputs = {0}}),
      real_function<Function::Ceil>("CEIL", {.delicate_inputs = {0}}),
      real_function<Function::Round>("ROUND", {.delicate_inputs = {0}}),
  };
}

}  // namespace circlet
