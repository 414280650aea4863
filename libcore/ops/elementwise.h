// What the families of elementwise operators share.
#pragma once

#include "ops/checks.h"
#include "primitives/unary.h"

namespace circlet {

// Anything that has arithmetic: not a string, a resource or a variant.
inline void require_number(const Operand& operand) {
  if (bits_per_element(operand.type()) != 0 || is_block_format(operand.type())) return;
  fail(Code::TypeMismatch, "{} is {}; expected numbers", operand.label(), to_string(operand.type()));
}

inline void configure_number_function(Op& op) {
  require_number(op.input(0));
  configure_like_input(op);
}

// An operator that is one of the kernels' functions of a real number.
template <kernels::Unary::Function function>
OperatorDefinition real_function(std::string_view type, const QuantizationFacts& quantization = {}) {
  using enum kernels::Unary::Function;
  return {.type = type,
          .configure = configure_real_function,
          .lower = [](Lowering& op) { op.set(unary(function, op.value(0))); },
          .has_gradient = function != Floor && function != Ceil && function != Round,
          .quantization = quantization};
}

}  // namespace circlet
