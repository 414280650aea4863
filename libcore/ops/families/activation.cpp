#include <cmath>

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
OperatorDefinition bounded_relu(std::string_view type, const QuantizationFacts& quantization = {}) {
  return {.type = type,
          .configure = configure_number_function,
          .lower = [](Lowering& op) { op.set(clamp(op.value(0), {low, high})); },
          .quantization = quantization};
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

// The input scales that int8 kernels take. They multiply by the scale in fixed point, ahead of an exponential.
kernels::Extremes exponent_scales(const Options& /*options*/) { return {least_kernel_scale, INFINITY}; }
kernels::Extremes sigmoid_scales(const Options& /*options*/) { return {least_kernel_scale, 7.9F}; }
kernels::Extremes softmax_scales(const Options& options) {
  const auto beta = static_cast<float>(options.real("beta"));
  return beta > 0 ? kernels::Extremes{least_kernel_scale / beta, INFINITY} : kernels::Extremes{0, 0};
}

// Those of int16 kernels, which scale their input to the steps of a table within 32 bits.
kernels::Extremes wide_sigmoid_scales(const Options& /*options*/) { return {least_kernel_scale, 2}; }
kernels::Extremes wide_softmax_scales(const Options& options) {
  const auto beta = static_cast<float>(options.real("beta"));
  return beta > 0 ? kernels::Extremes{least_kernel_scale / beta, 2 / beta} : kernels::Extremes{0, 0};
}
// Its table of exponentials ends at -10, so every column adds at least a step to the sum: 0.4% for these.
constexpr Index most_wide_softmax_columns = 128;

}  // namespace

Family activation_operators() {
  return {
      {.type = "RELU",
       .configure = configure_number_function,
       .lower = [](Lowering& op) { op.set(clamp(op.value(0), {.low = 0})); },
       .quantization = {.formula = Formula::Clamp,
                        .int8 = IntegerKernel{.version = 2, .release = "2.1.0"},
                        .int16 = IntegerKernel{.version = 3, .release = "2.5.0"}}},
      bounded_relu<0, 6>("RELU6", {.formula = Formula::Clamp,
                                   .may_skip_rescaling = true,
                                   .int8 = IntegerKernel{.version = 2},
                                   .int16 = IntegerKernel{.version = 3, .release = "2.5.0"}}),
      bounded_relu<-1, 1>("RELU_N1_TO_1", {.formula = Formula::Clamp, .int8 = IntegerKernel{.version = 1}}),
      bounded_relu<0, 1>("RELU_0_TO_1", {.formula = Formula::Clamp, .int8 = IntegerKernel{.version = 1}}),
      real_function<Function::Tanh>(
          "TANH", {.fixed_output = FixedOutput{.scale = 1.0F / 128, .zero_point = 0},
                   .int8 = IntegerKernel{.version = 2, .input_scales = sigmoid_scales},
                   .int16 = IntegerKernel{.version = 3, .release = "2.3.0", .input_scales = wide_sigmoid_scales}}),
      real_function<Function::Logistic>(
          "LOGISTIC", {.fixed_output = FixedOutput{.scale = 1.0F / 256, .zero_point = -128},
                       .gives_probabilities = true,
                       .int8 = IntegerKernel{.version = 2, .input_scales = sigmoid_scales},
                       .int16 = IntegerKernel{.version = 3, .release = "2.3.0", .input_scales = wide_sigmoid_scales}}),
      real_function<Function::Elu>("ELU", {.int8 = IntegerKernel{.version = 1, .input_scales = exponent_scales}}),
      real_function<Function::HardSwish>("HARD_SWISH",
                                         {.int8 = IntegerKernel{.version = 1, .most_gain = most_multiplier}}),
      {.type = "GELU",
       .configure = configure_real_function,
       .lower = lower_gelu,
       .quantization = {.int8 = IntegerKernel{.version = 2, .release = "2.9.0"}}},
      {.type = "LEAKY_RELU",
       .configure = configure_real_function,
       .lower = lower_leaky_relu,
       .quantization = {.int8 = IntegerKernel{.version = 1}, .int16 = IntegerKernel{.version = 2, .release = "2.3.0"}}},
      {.type = "PRELU",
       .inputs = 2,
       .configure = configure_prelu,
       .lower = lower_prelu,
       .parameters = {1},
       .quantization = {.int8 = IntegerKernel{.version = 1}}},
      {.type = "SOFTMAX",
       .options = "SoftmaxOptions",
       .configure = configure_softmax,
       .lower = lower_softmax,
       .quantization = {.fixed_output = FixedOutput{.scale = 1.0F / 256, .zero_point = -128},
                        .gives_probabilities = true,
                        .int8 = IntegerKernel{.version = 2, .input_scales = softmax_scales},
                        .int16 = IntegerKernel{.version = 3,
                                               .release = "2.3.0",
                                               .input_scales = wide_softmax_scales,
                                               .most_columns = most_wide_softmax_columns}}},
      {.type = "LOG_SOFTMAX",
       .configure = configure_softmax,
       .lower = lower_log_softmax,
       .quantization = {.fixed_output = FixedOutput{.scale = 1.0F / 16, .zero_point = 127},
                        .int8 = IntegerKernel{.version = 2, .input_scales = exponent_scales}}},
  };
}

}  // namespace circlet
