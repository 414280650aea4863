#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"
#include "primitives/binary.h"
#include "primitives/constant.h"
#include "primitives/movement.h"
#include "primitives/pooling.h"
#include "primitives/reduction.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

Value inverse_root(Value x) { return unary(kernels::Unary::Rsqrt, x); }

// Along the axes that `kept` reduces.
Value over_root_mean_square(const Op& op, Value x, const Shape& kept) {
  return x * inverse_root(affine(mean(square(x), kept), 1, op.options().real("epsilon")));
}

// A scale or an offset: one for each channel, or one for all.
void check_per_channel(const Op& op, int position, Index channels) {
  const Operand operand = op.input(position);
  if (is_float(op.input(0).type())) require_same_type(operand, op.input(0));
  if (operand.count() != 1) require_element_count(operand, channels);
}

void configure_l2(Op& op) {
  configure_real_function(op);
  require_rank(op.input(0), 1, limits::rank);
  check_fused_activation(op);
}

void lower_l2(Lowering& op) {
  constexpr float least_norm = 1e-6F;
  const Value x = op.value(0);
  const Value squares = sum(square(x), one_per_row(x.shape()));
  op.set(activated(op, x * inverse_root(clamp(squares, {.low = least_norm * least_norm}))));
}

void configure_local_response(Op& op) {
  configure_real_function(op);
  require_rank(op.input(0), 4);
  const Index radius = op.options().integer("radius");
  require(radius >= 0, Code::BadOption, "the radius is {}; expected 0 or more", radius);
}

void lower_local_response(Lowering& op) {
  const Value x = op.value(0);
  if (x.count() == 0) return op.set(x);
  const Options& options = op.options();
  const Index channels = x.shape()[3];
  const Index pixels = x.count() / channels;
  const Index radius = std::min(options.integer("radius"), channels - 1);
  const Index taps = 2 * radius + 1;
  // With channels and pixels exchanged, the window over channels is a pool's.
  const Value squares = transpose(reshape(square(x), {1, 1, pixels, channels}), {0, 1, 3, 2});
  const Value means = average_pool(pad(squares, {0, 0, radius, 0}, {0, 0, radius, 0}),
                                   {.in_w = channels + 2 * radius, .out_w = channels, .kernel_w = taps});
  const Value base = affine(means, options.real("alpha") * static_cast<double>(taps), options.real("bias"));
  const Value factor = binary(kernels::Binary::Power, base, scalar(x, -options.real("beta")));
  op.set(x * reshape(transpose(factor, {0, 1, 3, 2}), x.shape()));
}

// The input is [batch, height, width, channels] or [batch, channels, length].
void configure_instance_norm(Op& op) {
  configure_real_function(op);
  const Operand x = op.input(0);
  require_rank(x, 3, 4);
  check_fused_activation(op);
  for (const int position : {1, 2}) check_per_channel(op, position, x.shape[x.rank() == 4 ? 3 : 1]);
}

void lower_instance_norm(Lowering& op) {
  const Value x = op.value(0);
  const bool is_image = x.rank() == 4;
  const auto per_channel = [&](Value v) { return reshape(v, is_image ? Shape{v.count()} : Shape{v.count(), 1}); };
  const Shape kept = is_image ? Shape{x.shape()[0], 1, 1, x.shape()[3]} : one_per_row(x.shape());
  const Value normal = over_root_mean_square(op, x - mean(x, kept), kept);
  op.set(activated(op, normal * per_channel(op.value(1)) + per_channel(op.value(2))));
}

void configure_rms_norm(Op& op) {
  configure_real_function(op);
  require_rank(op.input(0), 1, limits::rank);
  check_per_channel(op, 1, op.input(0).shape.back());
}

void lower_rms_norm(Lowering& op) {
  const Value x = op.value(0);
  const Value gamma = op.value(1);
  op.set(over_root_mean_square(op, x, one_per_row(x.shape())) * reshape(gamma, {gamma.count()}));
}

}  // namespace

Family normalization_operators() {
  return {
      {.type = "L2_NORMALIZATION",
       .configure = configure_l2,
       .lower = lower_l2,
       .quantization = {.fixed_output = FixedOutput{.scale = 1.0F / 128, .zero_point = 0},
                        .int8 = IntegerKernel{.version = 2, .fuses_clamp = false}}},
      {.type = "LOCAL_RESPONSE_NORMALIZATION",
       .options = "LocalResponseNormalizationOptions",
       .configure = configure_local_response,
       .lower = lower_local_response},
      {.type = "INSTANCE_NORM",
       .inputs = 3,
       .configure = configure_instance_norm,
       .lower = lower_instance_norm,
       .parameters = {1, 2},
       .biases = {2}},
      {.type = "RMS_NORM", .inputs = 2, .configure = configure_rms_norm, .lower = lower_rms_norm, .parameters = {1}},
  };
}

}  // namespace circlet
