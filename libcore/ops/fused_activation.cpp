#include "ops/fused_activation.h"

#include "ops/checks.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

enum Activation { none, relu, relu_n1_to_1, relu6, hyperbolic_tangent, sign_bit };

Index activation_of(const Op& op) { return op.options().integer("fused_activation_function"); }

}  // namespace

void check_fused_activation(const Op& op) {
  const Index activation = activation_of(op);
  require(activation >= none && activation <= sign_bit, Code::BadOption,
          "the fused activation is {}; expected one from 0 to 5", activation);
}

Value activated(const Op& op, Value x) {
  switch (activation_of(op)) {
    case none: return x;
    case relu: return clamp(x, {.low = 0});
    case relu_n1_to_1: return clamp(x, {-1, 1});
    case relu6: return clamp(x, {0, 6});
    case hyperbolic_tangent:
      require(x.is_real(), Code::UnsupportedOperator, "a fused TANH on integers cannot run");
      return tanh(x);
    default: fail(Code::UnsupportedOperator, "the fused activation SIGN_BIT cannot run");
  }
}

}  // namespace circlet
