#include "ops/elementwise.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/narrowing.h"
#include "primitives/reduction.h"
#include "primitives/softmax.h"

namespace circlet {
namespace {

using Function = kernels::Unary::Function;

template <int low, int high>
OperatorDefinition bounded_relu(std::string_view type) {
  return {.type = type, .configure = configure_number_function, .lower = [](Lowering& op) {
            op.set(clamp(op.value(0), {low, high}));
          }};
}

void lower_gelu(Lowering& op) {
  op.set(unary(op.options().flag("approximate") ? Function::GeluTanh : Function::Gelu, op.value(0)));
}

void lower_leaky_relu(Lowering& op) {
  op.set(unary(Function::LeakyRelu, op.value(0), static_cast<float>(op.options().real("alpha"))));
}

void configure_prelu(Op& op) {
  require_real(op.input(0));
  configure_broadcasting(op);
}

void lower_prelu(Lowering& op) {
  const Value x = op.value(0);
  op.set(select(less(x, scalar(x, 0)), x * op.value(1), x));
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

void lower_log_softmax(Lowering& op) {
  const Value x = op.value(0);
  const Shape rows = one_per_row(x.shape());
  // The shift keeps the powers finite, and cancels out of the result.
  const Value shifted = x - detached(reduce(kernels::Reduction::Maximum, x, rows));
  op.set(shifted - unary(Function::Log, sum(unary(Function::Exp, shifted), rows)));
}

}  // namespace

Family activation_operators() {
  return {
      {.type = "RELU",
       .configure = configure_number_function,
       .lower = [](Lowering& op) { op.set(clamp(op.value(0), {.low = 0})); }},
      bounded_relu<0, 6>("RELU6"),
      bounded_relu<-1, 1>("RELU_N1_TO_1"),
      bounded_relu<0, 1>("RELU_0_TO_1"),
      real_function<Function::Tanh>("TANH"),
      real_function<Function::Logistic>("LOGISTIC"),
      real_function<Function::Elu>("ELU"),
      real_function<Function::HardSwish>("HARD_SWISH"),
      {.type = "GELU", .configure = configure_real_function, .lower = lower_gelu},
      {.type = "LEAKY_RELU", .configure = configure_real_function, .lower = lower_leaky_relu},
      {.type = "PRELU", .inputs = 2, .configure = configure_prelu, .lower = lower_prelu, .parameters = {1}},
      {.type = "SOFTMAX", .options = "SoftmaxOptions", .configure = configure_softmax, .lower = lower_softmax},
      {.type = "LOG_SOFTMAX", .configure = configure_softmax, .lower = lower_log_softmax},
  };
}

}  // namespace circlet
