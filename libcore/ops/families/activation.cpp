#include "ops/checks.h"
#include "ops/registry.h"
#include "primitives/softmax.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

template <kernels::Unary::Function function>
void lower_function(Lowering& op) {
  op.set(unary(function, op.value(0)));
}

void configure_softmax(Op& op) {
  require_rank(op.input(0), 1, limits::rank);
  require_real(op.input(0));
  require_real(op.output());
  // Quantized probabilities may be wider than their logits.
  if (is_float(op.input(0).type()) || is_float(op.output().type())) require_same_type(op.output(), op.input(0));
  op.set_shape(op.input(0).shape);
}

void lower_softmax(Lowering& op) { op.set(softmax(op.value(0), static_cast<float>(op.options().real("beta")))); }

}  // namespace

Family activation_operators() {
  return {
      {.type = "RELU",
       .configure = configure_like_input,
       .lower = [](Lowering& op) { op.set(clamp(op.value(0), {.low = 0})); }},
      {.type = "RELU6",
       .configure = configure_like_input,
       .lower = [](Lowering& op) { op.set(clamp(op.value(0), {0, 6})); }},
      {.type = "TANH", .configure = configure_real_function, .lower = lower_function<kernels::Unary::Tanh>},
      {.type = "LOGISTIC", .configure = configure_real_function, .lower = lower_function<kernels::Unary::Logistic>},
      {.type = "SOFTMAX", .options = "SoftmaxOptions", .configure = configure_softmax, .lower = lower_softmax},
  };
}

}  // namespace circlet
