#include "ops/elementwise.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"

namespace circlet {
namespace {

using BinaryFunction = kernels::Binary;

void configure_arithmetic(Op& op) {
  require_number(op.input(0));
  configure_broadcasting(op);
}

template <BinaryFunction function>
void lower_arithmetic(Lowering& op) {
  const Value result = binary(function, op.value(0), op.value(1));
  // Bools stay 0 or 1, so their sum is an OR.
  const bool is_bool = op.output().type() == TensorType::Bool;
  op.set(activated(op, is_bool ? binary(BinaryFunction::NotEqual, result, scalar(result, 0)) : result));
}

template <BinaryFunction function>
OperatorDefinition elementwise(std::string_view type, InputSet vector_parameters = {}) {
  return {.type = type,
          .inputs = 2,
          .configure = configure_arithmetic,
          .lower = lower_arithmetic<function>,
          .parameters = vector_parameters,
          .only_vector_parameters = true,
          .biases = function == BinaryFunction::Add ? vector_parameters : InputSet{},
          .has_gradient = function != BinaryFunction::FloorDivide};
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
      elementwise<BinaryFunction::Add>("ADD", {0, 1}),
      elementwise<BinaryFunction::Subtract>("SUB"),
      elementwise<BinaryFunction::Multiply>("MUL", {0, 1}),
      elementwise<BinaryFunction::Divide>("DIV"),
      elementwise<BinaryFunction::Maximum>("MAXIMUM"),
      elementwise<BinaryFunction::Minimum>("MINIMUM"),
      elementwise<BinaryFunction::SquaredDifference>("SQUARED_DIFFERENCE"),
      elementwise<BinaryFunction::FloorDivide>("FLOOR_DIV"),
      elementwise<BinaryFunction::FloorModulo>("FLOOR_MOD"),
      {.type = "POW", .inputs = 2, .configure = configure_arithmetic, .lower = lower_power},
      {.type = "ATAN2", .inputs = 2, .configure = configure_atan2, .lower = lower_arithmetic<BinaryFunction::Atan2>},
      {.type = "ADD_N", .inputs = {1, Arity::any}, .configure = configure_add_n, .lower = lower_add_n},
  };
}

}  // namespace circlet
