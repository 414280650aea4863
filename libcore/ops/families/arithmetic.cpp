#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"
#include "primitives/binary.h"

namespace circlet {
namespace {

using Function = kernels::Binary;

template <Function function>
OperatorDefinition elementwise(std::string_view type, InputSet vector_parameters = {}) {
  return {.type = type,
          .inputs = 2,
          .configure = configure_broadcasting,
          .lower = [](Lowering& op) { op.set(activated(op, binary(function, op.value(0), op.value(1)))); },
          .parameters = vector_parameters,
          .only_vector_parameters = true};
}

}  // namespace

Family arithmetic_operators() {
  return {
      elementwise<Function::Add>("ADD", {0, 1}),
      elementwise<Function::Subtract>("SUB"),
      elementwise<Function::Multiply>("MUL", {0, 1}),
  };
}

}  // namespace circlet
