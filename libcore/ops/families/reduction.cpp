#include "primitives/reduction.h"

#include "ops/elementwise.h"
#include "ops/registry.h"
#include "primitives/scan.h"

namespace circlet {
namespace {

using kernels::Reduction;

// The input's shape with `reduced` on each axis that input 1 lists, in any order and perhaps twice.
Shape shape_with_reduced_axes(const Op& op, Index reduced) {
  Shape shape = op.input(0).shape;
  if (shape.empty()) return shape;
  for (const Index axis : op.constant(1)) shape[axis_in(axis, op.input(0).rank())] = reduced;
  return shape;
}

Shape kept_shape(const Op& op) { return shape_with_reduced_axes(op, 1); }

void configure_reduction(Op& op) {
  require_number(op.input(0));
  require_same_type(op.output(), op.input(0));
  require_index_type(op.input(1));
  Shape shape = shape_with_reduced_axes(op, op.options().flag("keep_dims") ? 1 : -1);
  std::erase(shape, -1);
  op.set_shape(shape);
}

template <Reduction reduction>
OperatorDefinition reducer(std::string_view type, const QuantizationFacts& quantization = {}) {
  const auto lower = [](Lowering& op) {
    const Value result = reduce(reduction, op.value(0), kept_shape(op));
    op.set(op.output().type() == TensorType::Bool ? clamp(result, {0, 1}) : result);
  };
  return {.type = type, .inputs = 2, .configure = configure_reduction, .lower = lower, .quantization = quantization};
}

template <Reduction reduction>
OperatorDefinition logical_reducer(std::string_view type) {
  OperatorDefinition definition = reducer<reduction>(type);
  definition.configure = [](Op& op) {
    require_type(op.input(0), {TensorType::Bool});
    configure_reduction(op);
  };
  definition.has_gradient = false;
  return definition;
}

int scanned_axis(const Op& op) { return axis_in(op.constant(1)[0], op.input(0).rank()); }

void configure_cumsum(Op& op) {
  configure_number_function(op);
  require(op.input(0).type() != TensorType::Bool, Code::TypeMismatch, "the input is BOOL; expected numbers");
  require_index_type(op.input(1));
  require_rank(op.input(0), 1, limits::rank);
  require_element_count(op.input(1), 1);
  scanned_axis(op);
}

void lower_cumsum(Lowering& op) {
  op.set(cumulative_sum(op.value(0), {scanned_axis(op), op.options().flag("exclusive"), op.options().flag("reverse")}));
}

}  // namespace

Family reduction_operators() {
  return {
      {.type = "MEAN",
       .inputs = 2,
       .configure = configure_reduction,
       .lower = [](Lowering& op) { op.set(mean(op.value(0), kept_shape(op))); },
       .quantization = {.passes_on_errors = true,
                        .pools = true,
                        .int8 = IntegerKernel{.version = 2},
                        .int16 = IntegerKernel{.version = 3, .release = "2.4.0"}}},
      reducer<Reduction::Sum>(
          "SUM",
          {.can_overflow = true, .passes_on_errors = true, .int8 = IntegerKernel{.version = 2, .release = "1.15.0"}}),
      reducer<Reduction::Product>("REDUCE_PROD", {.can_overflow = true}),
      reducer<Reduction::Maximum>(
          "REDUCE_MAX", {.tie = Tie{.picks_extreme = true}, .pools = true, .int8 = IntegerKernel{.version = 2}}),
      reducer<Reduction::Minimum>("REDUCE_MIN",
                                  {.tie = Tie{.picks_extreme = true}, .int8 = IntegerKernel{.version = 2}}),
      logical_reducer<Reduction::Maximum>("REDUCE_ANY"),
      logical_reducer<Reduction::Minimum>("REDUCE_ALL"),
      {.type = "CUMSUM",
       .inputs = 2,
       .configure = configure_cumsum,
       .lower = lower_cumsum,
       .quantization = {.can_overflow = true}},
  };
}

}  // namespace circlet
