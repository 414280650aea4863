#include "primitives/pooling.h"

#include "ops/checks.h"
#include "ops/fused_activation.h"
#include "ops/registry.h"
#include "ops/window.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

void configure_pool(Op& op) {
  const Operand x = op.input(0);
  require_same_type(op.output(), x);
  require_rank(x, 4);
  check_fused_activation(op);
  const kernels::Window window = pool_window(op);
  op.set_shape({x.shape[0], window.out_h, window.out_w, x.shape[3]});
}

// The floor keeps the gradient of a window of zeros finite.
Value l2_pool(Value x, const kernels::Window& window) {
  const Value mean_square = average_pool(unary(kernels::Unary::Square, x), window);
  return unary(kernels::Unary::Sqrt, clamp(mean_square, {.low = std::numeric_limits<float>::min()}));
}

template <Value (*pool)(Value, const kernels::Window&)>
OperatorDefinition pool_operator(std::string_view type, const QuantizationFacts& quantization = {}) {
  const auto lower = [](Lowering& op) {
    require(op.value(0).is_real(), Code::UnsupportedOperator, "a pool of plain integers cannot run");
    op.set(activated(op, pool(op.value(0), pool_window(op))));
  };
  return {.type = type,
          .options = "Pool2DOptions",
          .configure = configure_pool,
          .lower = lower,
          .quantization = quantization};
}

}  // namespace

Family pooling_operators() {
  return {
      pool_operator<max_pool>("MAX_POOL_2D", {.tie = Tie{.picks_extreme = true},
                                              .pools = true,
                                              .int8 = IntegerKernel{.version = 2},
                                              .int16 = IntegerKernel{.version = 3, .release = "2.3.0"}}),
      pool_operator<average_pool>("AVERAGE_POOL_2D", {.tie = Tie{.interpolates = true},
                                                      .pools = true,
                                                      .int8 = IntegerKernel{.version = 2},
                                                      .int16 = IntegerKernel{.version = 3, .release = "2.3.0"}}),
      pool_operator<l2_pool>("L2_POOL_2D"),
  };
}

}  // namespace circlet
