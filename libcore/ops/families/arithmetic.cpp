#include "ops/elementwise.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/complex.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

using BinaryFunction = kernels::Binary;

void configure_arithmetic(Op& op) {
  require_number(op.input(0));
  configure_broadcasting(op);
}

Value complex_product(Value a, Value b) {
  const Value a_real = part_of(a, ComplexPart::Real), a_imaginary = part_of(a, ComplexPart::Imaginary);
  const Value b_real = part_of(b, ComplexPart::Real), b_imaginary = part_of(b, ComplexPart::Imaginary);
  const Value real = a_real * b_real - a_imaginary * b_imaginary;
  return complex_of(real, a_real * b_imaginary + a_imaginary * b_real);
}

constexpr OnComplex complex_form_of(BinaryFunction function) {
  if (function == BinaryFunction::Add || function == BinaryFunction::Subtract) return OnComplex::ByParts;
  return function == BinaryFunction::Multiply ? OnComplex::Whole : OnComplex::Refused;
}

template <BinaryFunction function>
void lower_arithmetic(Lowering& op) {
  if (function == BinaryFunction::Multiply && is_complex(op.output().type())) {
    return op.set(complex_product(op.value(0), op.value(1)));
  }
  const Value result = binary(function, op.value(0), op.value(1));
  // Bools stay 0 or 1, so their sum is an OR.
  const bool is_bool = op.output().type() == TensorType::Bool;
  op.set(activated(op, is_bool ? binary(BinaryFunction::NotEqual, result, scalar(result, 0)) : result));
}

template <BinaryFunction function>
OperatorDefinition elementwise(std::string_view type, const QuantizationFacts& quantization = {},
                               InputSet vector_parameters = {}) {
  return {.type = type,
          .inputs = 2,
          .configure = configure_arithmetic,
          .lower = lower_arithmetic<function>,
          .parameters = vector_parameters,
          .only_vector_parameters = true,
          .biases = function == BinaryFunction::Add ? vector_parameters : InputSet{},
          .has_gradient = function != BinaryFunction::FloorDivide,
          .quantization = quantization,
          .on_complex = complex_form_of(function)};
}

// Norms and GELU are often spelled with squares and cubes, which products compute far faster.
void lower_power(Lowering& op) {
  const Value x = op.value(0);
  const Value exponent = op.value(1);
  if (x.is_real() && exponent.is_constant() && exponent.count() == 1) {
    const float power = op.folded(exponent)[0];
    if (power == 2) return op.set(unary(kernels::Unary::Square, x));
    if (power == 3) return op.set(unary(kernels::Unary::Square, x) * x);
  }
  lower_arithmetic<BinaryFunction::Power>(op);
}

void configure_atan2(Op& op) {
  require_real(op.input(0));
  configure_broadcasting(op);
}

void configure_add_n(Op& op) {
  configure_number_function(op);
  require(op.input(0).type() != TensorType::Bool, Code::TypeMismatch, "the inputs are BOOL; expected numbers");
  for (int position = 1; position < op.input_count(); ++position) {
    require_same_type(op.input(position), op.input(0));
    require_shape(op.input(position), op.input(0).shape);
  }
}

void lower_add_n(Lowering& op) {
  Value total = op.value(0);
  for (int position = 1; position < op.input_count(); ++position) total = total + op.value(position);
  op.set(total);
}

}  // namespace

Family arithmetic_operators() {
  return {
      elementwise<BinaryFunction::Add>("ADD",
                                       {.formula = Formula::Sum,
                                        .clamp_options = "AddOptions",
                                        .can_overflow = true,
                                        .passes_on_errors = true,
                                        .int8 = IntegerKernel{.version = 2},
                                        .int16 = IntegerKernel{.version = 3, .release = "2.4.0"}},
                                       {0, 1}),
      elementwise<BinaryFunction::Subtract>("SUB", {.formula = Formula::Sum,
                                                    .clamp_options = "SubOptions",
                                                    .can_overflow = true,
                                                    .passes_on_errors = true,
                                                    .int8 = IntegerKernel{.version = 2},
                                                    .int16 = IntegerKernel{.version = 5, .release = "2.4.0"}}),
      elementwise<BinaryFunction::Multiply>(
          "MUL",
          {.formula = Formula::Product,
           .clamp_options = "MulOptions",
           .can_overflow = true,
           .int8 = IntegerKernel{.version = 2, .release = "1.15.0", .amplifying_version = 3},
           .int16 = IntegerKernel{.version = 4, .release = "2.3.0"}},
          {0, 1}),
      elementwise<BinaryFunction::Divide>("DIV", {.formula = Formula::Quotient, .delicate_inputs = {1}}),
      elementwise<BinaryFunction::Maximum>("MAXIMUM", {.tie = Tie{.inputs = InputSet::all(), .picks_extreme = true},
                                                       .int8 = IntegerKernel{.version = 2},
                                                       .int16 = IntegerKernel{.version = 4, .release = "2.3.0"}}),
      elementwise<BinaryFunction::Minimum>("MINIMUM", {.tie = Tie{.inputs = InputSet::all(), .picks_extreme = true},
                                                       .int8 = IntegerKernel{.version = 2},
                                                       .int16 = IntegerKernel{.version = 4, .release = "2.3.0"}}),
      elementwise<BinaryFunction::SquaredDifference>("SQUARED_DIFFERENCE",
                                                     {.formula = Formula::SquaredDifference,
                                                      .can_overflow = true,
                                                      .int8 = IntegerKernel{.version = 2, .release = "2.5.0"}}),
      elementwise<BinaryFunction::FloorDivide>("FLOOR_DIV", {.delicate_inputs = InputSet::all()}),
      elementwise<BinaryFunction::FloorModulo>("FLOOR_MOD", {.delicate_inputs = InputSet::all()}),
      {.type = "POW",
       .inputs = 2,
       .configure = configure_arithmetic,
       .lower = lower_power,
       .quantization = {.can_overflow = true, .delicate_inputs = {0}}},
      {.type = "ATAN2", .inputs = 2, .configure = configure_atan2, .lower = lower_arithmetic<BinaryFunction::Atan2>},
      {.type = "ADD_N",
       .inputs = {1, Arity::any},
       .configure = configure_add_n,
       .lower = lower_add_n,
       .quantization = {.can_overflow = true}},
  };
}

}  // namespace circlet
